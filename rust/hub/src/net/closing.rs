//! Ends a WebSocket so that the other side learns why.

use std::time::Duration;

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use futures_util::SinkExt;
use tickwire_hub_protocol::Fault;
use tokio::time::timeout;

/// How long the other side has to read a goodbye.
pub const GOODBYE_TIME: Duration = Duration::from_secs(2);

pub fn frame(fault: Fault) -> CloseFrame {
    let code = match fault {
        Fault::ShuttingDown => close_code::AWAY,
        Fault::TooLarge => close_code::SIZE,
        Fault::BadRequest => close_code::UNSUPPORTED,
        Fault::MatchEnded | Fault::HostLeft | Fault::MemberLeft => close_code::NORMAL,
        _ => close_code::POLICY,
    };
    CloseFrame { code, reason: fault.to_string().into() }
}

pub fn is_too_large(error: axum::Error) -> bool {
    matches!(error.into_inner().downcast_ref(), Some(tungstenite::Error::Capacity(_)))
}

pub async fn close(mut socket: WebSocket, goodbye: Option<CloseFrame>) {
    let has_unread_bytes = goodbye.as_ref().is_some_and(|frame| frame.code == close_code::SIZE);
    let _ = timeout(GOODBYE_TIME, async {
        // If the other side closed first, this fails, and the flush sends the answer that is owed.
        let _ = socket.send(Message::Close(goodbye)).await;
        let _ = socket.flush().await;
        // Dropping a socket with bytes unread resets it, and a reset can overtake the goodbye.
        while let Some(Ok(_)) = socket.recv().await {}
        if has_unread_bytes {
            std::future::pending::<()>().await;
        }
    })
    .await;
}
