//! A newcomer's first words. With a password, it says nothing of itself until the server has proved to know that.

use std::time::Duration;

use tickwire_wire::{
    Channel, Greeting, Handshake, Introduction, MAX_CREDENTIALS_BYTES, PROTOCOL_VERSION, Reason, Refusal, ToClient,
    ToServer, Token,
};

use super::joining::Phase;
use super::{Client, ClientEvent};
use crate::password::{End, Exchange};
use crate::settings::{CREDENTIALS_TIMEOUT, HELLO_TIMEOUT};

/// What a newcomer waits for before it introduces itself.
pub(super) enum Awaited {
    /// The server's half of the exchange.
    Challenge(Box<Exchange>),
    /// This proof from the server.
    Proof(Token),
    /// The game's answer to [`ClientEvent::CredentialsWanted`].
    Credentials,
}

impl Client {
    pub(super) fn greet_as_newcomer(&mut self, now: Duration, handshake: Handshake) {
        let options = &self.shared.options;
        let start = || Exchange::start(End::Client, &options.password, &handshake, options.secret);
        let (exchange, share) = (!options.password.is_empty()).then(start).unzip();
        let greeting = Greeting { share, ..Greeting::default() };
        self.send(Channel::Control, &ToServer::Hello { version: PROTOCOL_VERSION, greeting });
        self.server_key = handshake.server;
        match exchange {
            Some(exchange) => self.phase = Phase::Greeting(now, Awaited::Challenge(Box::new(exchange))),
            None => self.prepare_introduction(now),
        }
    }

    /// Takes what a server says before the introduction. Nothing but a goodbye or the next step is believed.
    pub(super) fn take_answer_to_greeting(&mut self, at: Duration, message: ToClient) {
        let Phase::Greeting(_, awaited) = std::mem::replace(&mut self.phase, Phase::Greeted(at)) else { return };
        let unproven = || {
            let sentence = "The server could not prove that it knows the password. Another may be posing as it.";
            Reason::refused(Refusal::ServerUnproven, sentence)
        };
        match (awaited, message) {
            (_, ToClient::Goodbye(reason)) => self.close(reason),
            (Awaited::Challenge(exchange), ToClient::Challenge(share)) => match exchange.finish(share) {
                Some(proofs) => {
                    self.send(Channel::Control, &ToServer::Proof(proofs.client));
                    self.phase = Phase::Greeting(at, Awaited::Proof(proofs.server));
                }
                None => self.leave(unproven()),
            },
            (Awaited::Proof(expected), ToClient::Proof(proof)) if proof == expected => self.prepare_introduction(at),
            (Awaited::Credentials, _) => self.leave(Reason::new("The server spoke out of turn.")),
            _ => self.leave(unproven()),
        }
    }

    fn prepare_introduction(&mut self, now: Duration) {
        if self.shared.options.makes_credentials {
            self.phase = Phase::Greeting(now, Awaited::Credentials);
            self.shared.events.push_back(ClientEvent::CredentialsWanted(self.server_key.clone()));
        } else {
            self.introduce(now, self.shared.options.credentials.clone());
        }
    }

    /// Answers [`ClientEvent::CredentialsWanted`]. An answer that nothing waits for is ignored.
    pub fn give_credentials(&mut self, now: Duration, credentials: String) {
        if !matches!(self.phase, Phase::Greeting(_, Awaited::Credentials)) {
            return;
        }
        if credentials.len() > MAX_CREDENTIALS_BYTES {
            return self.leave(Reason::new(format!("Credentials may have at most {MAX_CREDENTIALS_BYTES} bytes.")));
        }
        self.introduce(now, credentials);
    }

    fn introduce(&mut self, now: Duration, credentials: String) {
        let options = &self.shared.options;
        let introduction = Introduction { name: options.name.clone(), credentials, seat: options.seat };
        self.send(Channel::Control, &ToServer::Introduction(introduction));
        self.phase = Phase::Greeted(now);
    }

    pub(super) fn check_greeting(&mut self, now: Duration) {
        match self.phase {
            Phase::Greeting(since, Awaited::Credentials) if now > since + CREDENTIALS_TIMEOUT => {
                self.leave(Reason::refused(Refusal::TooLate, "The game took too long to sign in to this server."));
            }
            // During an outage, the transport gives a silent connection up, and another is tried.
            Phase::Greeting(since, _) | Phase::Greeted(since)
                if self.outage.is_none() && now > since + HELLO_TIMEOUT =>
            {
                self.leave(Reason::new(
                    "The server took the connection but never answered. It may not be a Tickwire server.",
                ));
            }
            _ => {}
        }
    }
}
