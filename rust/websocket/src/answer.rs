//! Answers the HTTP request that asks for a WebSocket.

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use tickwire_proxies::{FORWARDED_FOR, TrustedProxies};
use tickwire_transport::Service;
use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::{Request, create_response, write_response};
use tungstenite::http::StatusCode;

use crate::Stream;
use crate::door::OriginRates;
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

/// A call from a trusted proxy.
pub(crate) struct Proxied {
    /// The proxy, until the request has named who is behind it.
    pub caller: IpAddr,
    pub proxies: TrustedProxies,
    pub rates: OriginRates,
}

impl Proxied {
    fn identify(&mut self, now: Duration, request: &Request) -> Result<(), Refusal> {
        let lines = request.headers().get_all(FORWARDED_FOR).iter().map(|line| line.as_bytes());
        self.caller = self.proxies.behind(self.caller, lines);
        if self.rates.allow(now, self.caller) { Ok(()) } else { Err(TOO_OFTEN) }
    }
}

/// A request that is being read, or a response that is being sent. It never waits.
pub(crate) struct Answer {
    pub exchange: Exchange,
    pub proxied: Option<Proxied>,
    /// `Some(None)` is a refusal.
    verdict: Option<Option<Service>>,
}

impl Answer {
    pub fn new(stream: Stream, proxied: Option<Proxied>) -> Self {
        Self { exchange: Exchange::new(stream, Vec::new()), proxied, verdict: None }
    }

    /// The service, once the caller has been told yes. A refusal is an error once it has been sent.
    pub fn advance(&mut self, now: Duration) -> io::Result<Option<Service>> {
        while self.verdict.is_none() && self.exchange.receive()? {
            let judged = match Request::try_parse(&self.exchange.received) {
                Ok(None) => continue,
                Ok(Some((length, request))) => {
                    self.exchange.received.drain(..length);
                    let identified = self.proxied.as_mut().map_or(Ok(()), |proxied| proxied.identify(now, &request));
                    identified.and_then(|()| accept(&request, &mut self.exchange.unsent))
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
const TOO_OFTEN: Refusal = (StatusCode::TOO_MANY_REQUESTS, "This address connects too often.");
const NO_SUCH_SERVICE: Refusal = (StatusCode::NOT_FOUND, "The service must be game, voice or clips.");

fn accept(request: &Request, response: &mut Vec<u8>) -> Result<Service, Refusal> {
    let mut parameters = request.uri().query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    let name = parameters.find(|(name, _)| *name == SERVICE_PARAMETER).map_or("game", |(_, value)| value);
    let service = Service::ALL.into_iter().find(|&service| name_of(service) == name).ok_or(NO_SUCH_SERVICE)?;
    create_response(request).and_then(|agreed| write_response(response, &agreed)).map_err(|_| NOT_AN_UPGRADE)?;
    Ok(service)
}
