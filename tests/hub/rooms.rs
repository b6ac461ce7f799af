use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use tickwire_hub_client::protocol::Fault;

use super::*;

fn create(client: &mut HubClient) -> String {
    client.create_room("Host", String::new(), 4);
    let Notice::Entered(room) = next(client) else { panic!("no room") };
    room.code.as_str().into()
}

/// Carries one connection to the hub until the stream that it returns is shut down.
fn carry(cable: &TcpListener, hub: &Hub) -> TcpStream {
    let (near, far) = (cable.accept().unwrap().0, TcpStream::connect(hub.address()).unwrap());
    for (from, to) in [(&near, &far), (&far, &near)] {
        let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
        thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
    }
    far
}

#[test]
fn a_host_whose_connection_breaks_comes_back_to_its_place_and_its_order_still_arrives() {
    let (hub, cable) = (start_hub(), TcpListener::bind("127.0.0.1:0").unwrap());
    let [mut host, mut guest] = [cable.local_addr().unwrap(), hub.address()].map(address).map(HubClient::new);
    let (code, link) = thread::scope(|scope| {
        let link = scope.spawn(|| carry(&cable, &hub));
        (create(&mut host), link.join().unwrap())
    });
    guest.join_room(&code, "Guest", String::new());
    assert!(matches!(next(&mut guest), Notice::Entered(_)));

    link.shutdown(Shutdown::Both).unwrap();
    assert!(matches!(next(&mut guest), Notice::Changed(room) if !room.members[0].connected));
    host.start_match([1; 32].into());
    let _link = carry(&cable, &hub);
    wait_for(|| {
        assert!(matches!(host.poll(monotonic_now()), None | Some(Notice::Changed(_))));
        guest.poll(monotonic_now());
        guest.room()?.0.running.clone()
    });
    let room = guest.room().unwrap().0;
    assert_eq!((room.members.len(), room.members[0].connected, room.members[0].name.as_str()), (2, true, "Host"));
}

#[test]
fn an_answer_to_what_was_given_up_is_ignored() {
    let hub = start_hub();
    let [mut host, mut guest] = [hub.address(); 2].map(address).map(HubClient::new);
    let code = create(&mut host);
    create(&mut guest);
    guest.leave_room();
    guest.create_room("Guest", String::new(), 4);
    guest.leave_room();
    guest.join_room(&code, "Guest", String::new());
    assert!(matches!(next(&mut guest), Notice::Entered(room) if room.code.as_str() == code));
    drop(host);
    assert!(matches!(next(&mut guest), Notice::Changed(room) if room.members.len() == 1));
    drop(hub);
    assert_eq!(next(&mut guest), Notice::Expelled(Fault::ShuttingDown.to_string()));
}
