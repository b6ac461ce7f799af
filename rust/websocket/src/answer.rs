//! Answers the HTTP request that asks for a WebSocket.

use std::io;

use tickwire_transport::Service;
use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::{Request, create_response, write_response};
use tungstenite::http::StatusCode;

use crate::Stream;
use crate::exchange::Exchange;

/// The query parameter that names a connection's service.
pub(crate) const SERVICE_PARAMETER: &str = "service";

pub(crate) fn name_of(service: Service) -> &'static str {
    match service {
        Service::Game => "game",
        Service::Voice => "voice",
        Service::Clips => "clips",
    }
}

/// A request that is being read, or a response that is being sent. It never waits.
pub(crate) struct Answer {
    pub exchange: Exchange,
    /// `Some(None)` is a refusal.
    verdict: Option<Option<Service>>,
}

impl Answer {
    pub fn new(stream: Stream) -> Self {
        Self { exchange: Exchange::new(stream, Vec::new()), verdict: None }
    }

    /// The service, once the caller has been told yes. A refusal is an error once it has been sent.
    pub fn advance(&mut self) -> io::Result<Option<Service>> {
        while self.verdict.is_none() && self.exchange.receive()? {
            let judged = match Request::try_parse(&self.exchange.received) {
                Ok(None) => continue,
                Ok(Some((length, request))) => {
                    self.exchange.received.drain(..length);
                    accept(&request, &mut self.exchange.unsent)
                }
                Err(_) => Err(NOT_AN_UPGRADE),
            };
            if let Err((status, sentence)) = judged {
                let fields = format!("Content-Type: text/plain\r\nContent-Length: {}", sentence.len());
                let response = format!("HTTP/1.1 {status}\r\n{fields}\r\nConnection: close\r\n\r\n{sentence}");
                self.exchange.unsent = response.into();
            }
            self.verdict = Some(judged.ok());
        }
        match self.verdict {
            Some(verdict) if self.exchange.send()? => verdict.map(Some).ok_or(io::ErrorKind::InvalidData.into()),
            _ => Ok(None),
        }
    }
}

type Refusal = (StatusCode, &'static str);

const NOT_AN_UPGRADE: Refusal = (StatusCode::BAD_REQUEST, "This is a game server. It takes only WebSockets.");
const NO_SUCH_SERVICE: Refusal = (StatusCode::NOT_FOUND, "The service must be game, voice or clips.");

fn accept(request: &Request, response: &mut Vec<u8>) -> Result<Service, Refusal> {
    let mut parameters = request.uri().query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let name = parameters.find(|(name, _)| *name == SERVICE_PARAMETER).map_or("game", |(_, value)| value);
    let service = Service::ALL.into_iter().find(|&service| name_of(service) == name).ok_or(NO_SUCH_SERVICE)?;
    create_response(request).and_then(|agreed| write_response(response, &agreed)).map_err(|_| NOT_AN_UPGRADE)?;
    Ok(service)
}
