//! The task of one control connection.

use std::net::IpAddr;
use std::pin::pin;

use axum::extract::ws::{Message, WebSocket};
use tickwire_hub_protocol::Fault;
use tickwire_hub_protocol::limits::{HEARTBEAT, SILENCE};
use tokio::sync::mpsc::Receiver;
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};

use super::closing;
use super::shared::{Outgoing, Shared};
use crate::state::{Game, Parting, PeerId};

pub async fn run(mut socket: WebSocket, shared: &Shared, game: Game, address: IpAddr) {
    let (peer, events) = shared.connect(game, address);
    let ending = converse(&mut socket, shared, peer, events).await;
    shared.disconnect(peer, ending.unwrap_or(Parting::Dropped));
    let fault = ending.err().inspect(|fault| shared.counters.refused(*fault));
    closing::close(socket, fault.map(closing::frame)).await;
}

async fn converse(
    socket: &mut WebSocket,
    shared: &Shared,
    peer: PeerId,
    mut events: Receiver<Outgoing>,
) -> Result<Parting, Fault> {
    let (mut heard, mut stopping) = (Instant::now(), pin!(shared.stopping()));
    let mut pings = interval_at(heard + HEARTBEAT, HEARTBEAT);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        // Events go out before the next request is read, so one who never reads cannot pile up answers.
        let message = tokio::select! {
            biased;
            () = &mut stopping => return Err(Fault::ShuttingDown),
            event = events.recv() => Message::Text(event.unwrap_or(Err(Fault::TooSlow))?),
            _ = pings.tick() => match heard.elapsed() < SILENCE {
                true => Message::Ping(Default::default()),
                false => return Err(Fault::Silent),
            },
            frame = socket.recv() => {
                let text = match frame {
                    Some(Ok(Message::Text(text))) => Some(text),
                    Some(Ok(Message::Ping(_) | Message::Pong(_))) => None,
                    Some(Ok(Message::Binary(_))) => return Err(Fault::BadRequest),
                    Some(Ok(Message::Close(_))) => return Ok(Parting::Meant),
                    Some(Err(error)) => {
                        return if closing::is_too_large(error) { Err(Fault::TooLarge) } else { Ok(Parting::Dropped) };
                    }
                    None => return Ok(Parting::Dropped),
                };
                heard = Instant::now();
                shared.with(|state, now| state.receive(now, peer, text.as_deref()))?;
                continue;
            }
        };
        if timeout(SILENCE, socket.send(message)).await.map_err(|_| Fault::TooSlow)?.is_err() {
            return Ok(Parting::Dropped);
        }
    }
}
