//! What hellos cost a listener.

use std::net::Ipv4Addr;

use super::*;

fn acceptor() -> Acceptor {
    Acceptor::new(&ServerKey::from_secret([1; 32]))
}

fn address(number: u32) -> SocketAddr {
    (Ipv4Addr::from_bits(0x0a00_0000 + number), 5).into()
}

fn reply(acceptor: &mut Acceptor, now: Duration, from: SocketAddr, datagram: &[u8]) -> Option<Vec<u8>> {
    let mut reply = None;
    let mut outlet = |_: SocketAddr, bytes: &[u8]| reply = Some(bytes.to_vec());
    acceptor.open(now, from, datagram, &mut [0; MAX_DATAGRAM_BYTES], &mut outlet);
    acceptor.answer_caller(now, &mut outlet);
    reply
}

/// Says a hello of this number with its cookie, and gives the answer.
fn call(acceptor: &mut Acceptor, now: Duration, from: SocketAddr, number: u32) -> Option<Vec<u8>> {
    let hello = std::array::from_fn(|index| (number + 9).to_le_bytes()[index % 4]);
    let cookie = acceptor.doorman.check(now, from, &hello, Token::default()).unwrap_err();
    reply(acceptor, now, from, &format::hello(&hello, cookie))
}

fn open_tunnels(acceptor: &Acceptor) -> usize {
    assert_eq!(acceptor.tunnels.iter().flatten().count(), acceptor.by_hello.len());
    acceptor.by_hello.len()
}

#[test]
fn hellos_without_a_cookie_leave_nothing_behind_and_stop_no_handshake() {
    let (mut acceptor, hello) = (acceptor(), format::hello(&[9; 32], Token::default()));
    let replies = (0..5000).filter_map(|number| reply(&mut acceptor, Duration::ZERO, address(number), &hello)).count();
    assert_eq!((replies, acceptor.tunnels_made), (2000, 0));
    assert!(call(&mut acceptor, Duration::ZERO, address(1), 1).is_some());
}

#[test]
fn a_hello_that_comes_again_gets_the_same_answer() {
    let mut acceptor = acceptor();
    let answers = [0, 1].map(|second| call(&mut acceptor, Duration::from_secs(second), address(1), 1).unwrap());
    assert_eq!((&answers[0], open_tunnels(&acceptor)), (&answers[1], 1));
}

#[test]
fn one_origin_cannot_use_up_the_handshakes_and_many_meet_a_limit_too() {
    let mut acceptor = acceptor();
    assert_eq!((0..200).filter_map(|number| call(&mut acceptor, Duration::ZERO, address(0), number)).count(), 64);
    assert_eq!((1..200).filter_map(|number| call(&mut acceptor, Duration::ZERO, address(number), 0)).count(), 64);
}

#[test]
fn half_open_tunnels_are_bounded_and_expire_while_a_claimed_one_stays() {
    let mut acceptor = acceptor();
    let at = |number: u32| Duration::from_millis(2) * number;
    call(&mut acceptor, at(0), address(0), 0).unwrap();
    let first = acceptor.recent[0].1;
    acceptor.claim(first);
    for number in 1..2100 {
        call(&mut acceptor, at(number), address(number), number).unwrap();
    }
    assert_eq!(open_tunnels(&acceptor), MAX_HALF_OPEN + 1);
    acceptor.expire(at(2100) + HALF_OPEN_TIMEOUT);
    assert!(open_tunnels(&acceptor) == 1 && acceptor.origin(first).is_some());
}
