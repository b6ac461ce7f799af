//! A box in the middle of one TCP connection, which a test can watch, stall and spoil.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::pair::*;

#[derive(Default)]
pub struct Controls {
    /// Nothing passes from the server.
    pub is_stalled: AtomicBool,
    /// The last byte of the next read from the server is changed.
    pub spoils_next: AtomicBool,
    /// The next read from the server ends the connection.
    pub cuts_next: AtomicBool,
    /// All that the server sent. A client's frames are masked, so they would show nothing anyway.
    pub seen: Mutex<Vec<u8>>,
}

/// Its threads end with the connection.
pub fn in_front_of(server: SocketAddr) -> (SocketAddr, Arc<Controls>) {
    adding_header(server, "")
}

/// As [`in_front_of`], and it puts this text after the first line of the request.
pub fn adding_header(server: SocketAddr, header: &'static str) -> (SocketAddr, Arc<Controls>) {
    let (listener, controls) = (TcpListener::bind((V4, 0)).unwrap(), Arc::new(Controls::default()));
    let (address, shared) = (listener.local_addr().unwrap(), Arc::clone(&controls));
    thread::spawn(move || {
        let (client, server) = (listener.accept().unwrap().0, TcpStream::connect(server).unwrap());
        let mut byte = [0];
        while byte != *b"\n" && (&client).read_exact(&mut byte).is_ok() {
            (&server).write_all(&byte).unwrap();
        }
        (&server).write_all(header.as_bytes()).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| pass(&client, &server, &Controls::default()));
            pass(&server, &client, &shared);
        });
    });
    (address, controls)
}

fn pass(mut from: &TcpStream, mut to: &TcpStream, controls: &Controls) {
    let mut buffer = [0; 16 << 10];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        (0..PATIENCE.as_millis()).take_while(|_| controls.is_stalled.load(SeqCst)).for_each(|_| thread::sleep(ms(1)));
        controls.seen.lock().unwrap().extend_from_slice(&buffer[..count]);
        buffer[count - 1] ^= u8::from(controls.spoils_next.swap(false, SeqCst));
        if controls.cuts_next.load(SeqCst) || to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
