//! What a client that holds keys can do to a listener, by leaving in haste or sealing what ENet would never write.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::enet::gate::Read;
use crate::{Channel, ConnectionId, Enet, Event, Loss, Transport, VirtualNetwork, VirtualSocket};

const NOW: Duration = Duration::ZERO;

/// Lets a client connect, and gives it with its id at each end.
fn join(network: &VirtualNetwork, server: &mut Enet<VirtualSocket>) -> (Enet<VirtualSocket>, [ConnectionId; 2]) {
    let (mut client, mut ids) = (network.connect(NOW), Vec::new());
    for _ in 0..5 {
        for end in [&mut client, &mut *server] {
            while let Some(event) = end.poll(NOW) {
                ids.extend(if let Event::Connected(id) = event { Some(id) } else { None });
            }
        }
    }
    (client, ids.try_into().unwrap())
}

#[test]
fn a_packet_arrives_though_a_hasty_goodbye_comes_in_the_same_instant() {
    let network = VirtualNetwork::new(1);
    let mut server = network.listen(NOW, 4);
    let (mut client, [to_server, _]) = join(&network, &mut server);
    client.send(NOW, to_server, Channel::Control, b"last words");
    client.flush(NOW);
    client.close_all(NOW);
    client.abandon_all();
    assert!(matches!(server.poll(NOW), Some(Event::Packet { bytes: b"last words", .. })));
    assert!(matches!(server.poll(NOW), Some(Event::Disconnected(_, Loss::Closed))));
}

proptest! {
    #[test]
    fn damaged_commands_from_one_client_harm_no_other(damage in vec((any::<usize>(), 0..40usize, any::<u8>()), 1..200)) {
        let network = VirtualNetwork::new(1);
        let mut server = network.listen(NOW, 4);
        let (mut honest, [to_server, to_honest]) = join(&network, &mut server);
        let (mut vandal, [from_vandal, _]) = join(&network, &mut server);
        for channel in Channel::ALL {
            vandal.send(NOW, from_vandal, channel, &vec![7; channel.max_bytes().min(3000)]);
            vandal.send(NOW, from_vandal, channel, b"tiny");
        }
        vandal.flush(NOW);
        let mut genuine = Vec::new();
        while let Read::Payload(payload) = server.gate.read() {
            genuine.push((payload.content, server.gate.opened().to_vec()));
        }

        let route = &mut vandal.slots[0].as_mut().unwrap().route;
        for (which, offset, byte) in damage {
            let (content, mut payload) = genuine[which % genuine.len()].clone();
            let offset = offset % payload.len();
            payload[offset] = byte;
            vandal.gate.transmit(route, content, &payload);
        }
        honest.send(NOW, to_server, Channel::Control, b"fine");
        honest.flush(NOW);
        let mut from_honest = Vec::new();
        while let Some(event) = server.poll(NOW) {
            if let Event::Packet { from, channel, bytes, .. } = event {
                prop_assert!(bytes.len() <= channel.max_bytes());
                from_honest.extend((from == to_honest).then(|| bytes.to_vec()));
            }
        }
        prop_assert_eq!(from_honest, [b"fine"]);
    }
}
