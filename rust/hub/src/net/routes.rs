//! The hub's HTTP paths.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{FromRequestParts, Query, State, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use tickwire_hub_protocol::limits::{MAX_RELAYED_BYTES, MAX_REQUEST_BYTES};
use tickwire_hub_protocol::{Fault, Service, Ticket, check_game, tidy};
use tickwire_proxies::FORWARDED_FOR;

use super::doorway::Permit;
use super::shared::Shared;
use super::{control, metrics, relay};

/// Each socket reads through a buffer of this size, which grows only for a larger frame.
const READ_BUFFER_BYTES: usize = 4096;
/// Frames are written out once this much has gathered.
const WRITE_BUFFER_BYTES: usize = 16 * 1024;

type App = State<Arc<Shared>>;
type Parameters<T> = Result<Query<T>, QueryRejection>;

/// What the listener knows of a connection.
#[derive(Clone)]
pub struct Arrival {
    pub address: IpAddr,
    pub permits: Result<Arc<(Permit, Option<Permit>)>, Fault>,
}

/// A caller that is within its limits. It counts as connected for as long as this is kept.
pub struct Visitor {
    address: IpAddr,
    _permits: (Arc<(Permit, Option<Permit>)>, Option<Permit>),
}

/// A status, and a sentence for the player.
pub struct Refusal(StatusCode, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, [(header::CONNECTION, "close"), (header::X_CONTENT_TYPE_OPTIONS, "nosniff")], self.1).into_response()
    }
}

fn refuse(shared: &Shared, fault: Fault) -> Refusal {
    shared.counters.refused(fault);
    let status = match fault {
        Fault::NotFound | Fault::NoCaller => StatusCode::NOT_FOUND,
        Fault::WrongTicket => StatusCode::FORBIDDEN,
        Fault::NoMatch => StatusCode::CONFLICT,
        Fault::TooFast | Fault::TooManyConnections => StatusCode::TOO_MANY_REQUESTS,
        Fault::HubFull | Fault::HostSilent => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_REQUEST,
    };
    Refusal(status, fault.to_string())
}

fn malformed(shared: &Shared, sentence: String) -> Refusal {
    Refusal(refuse(shared, Fault::BadRequest).0, sentence)
}

fn read<T>(shared: &Shared, parameters: Parameters<T>) -> Result<T, Refusal> {
    parameters.map(|query| query.0).map_err(|error| malformed(shared, format!("{}.", tidy(&error.body_text()))))
}

impl FromRequestParts<Arc<Shared>> for Visitor {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Refusal> {
        let mut admit = || {
            let Arrival { mut address, permits } = parts.extensions.remove().ok_or(Fault::BadRequest)?;
            let mut permits = (permits?, None);
            if shared.options.is_proxy(address) {
                let lines = parts.headers.get_all(FORWARDED_FOR).iter().map(|line| line.as_bytes());
                address = shared.options.proxies.behind(address, lines);
                permits.1 = Some(shared.doorway.enter_from(address, shared.options.max_per_address)?);
            }
            shared.with(|state, now| state.admit(now, address))?;
            Ok(Self { address, _permits: permits })
        };
        admit().map_err(|fault| refuse(shared, fault))
    }
}

pub fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/health", get(async || "ok\n"))
        .route("/metrics", get(show_metrics))
        .route("/v1/servers", get(servers))
        .route("/v1/connect", get(connect))
        .route("/v1/relay", get(call))
        .route("/v1/accept", get(accept))
        .fallback(async |State(shared): App| refuse(&shared, Fault::NotFound))
        .with_state(shared)
}

#[derive(Deserialize)]
struct GameQuery {
    game: String,
    after: Option<u64>,
}

#[derive(Deserialize)]
struct TicketQuery {
    ticket: Ticket,
    #[serde(default)]
    service: Service,
}

fn bounded(upgrade: WebSocketUpgrade, max_bytes: usize) -> WebSocketUpgrade {
    upgrade
        .max_message_size(max_bytes)
        .max_frame_size(max_bytes)
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(WRITE_BUFFER_BYTES)
        // Pongs are queued without waiting, so one who pings and never reads needs a limit.
        .max_write_buffer_size(2 * MAX_RELAYED_BYTES)
}

async fn show_metrics(State(shared): App, _: Visitor) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics::render(&shared))
}

async fn servers(State(shared): App, _: Visitor, query: Parameters<GameQuery>) -> Result<Response, Refusal> {
    let GameQuery { game, after } = read(&shared, query)?;
    let page = shared.with(|state, _| state.page(&game, after));
    Ok(([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], Json(page)).into_response())
}

async fn connect(
    State(shared): App,
    visitor: Visitor,
    query: Parameters<GameQuery>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Refusal> {
    let game = read(&shared, query)?.game;
    check_game(&game).map_err(|sentence| malformed(&shared, sentence))?;
    Ok(bounded(upgrade, MAX_REQUEST_BYTES).on_upgrade(async move |socket| {
        control::run(socket, &shared, game.into(), visitor.address).await;
        drop(visitor);
    }))
}

async fn call(
    State(shared): App,
    visitor: Visitor,
    query: Parameters<TicketQuery>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Refusal> {
    let TicketQuery { ticket, service } = read(&shared, query)?;
    let call = shared.call(ticket, service, visitor.address).map_err(|fault| refuse(&shared, fault))?;
    let guest = relay::Guest { shared, member: ticket, call };
    Ok(bounded(upgrade, MAX_RELAYED_BYTES).on_upgrade(async move |socket| {
        relay::run(socket, guest).await;
        drop(visitor);
    }))
}

async fn accept(
    State(shared): App,
    visitor: Visitor,
    query: Parameters<TicketQuery>,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Refusal> {
    let guest = shared.accept(read(&shared, query)?.ticket).map_err(|fault| refuse(&shared, fault))?;
    Ok(bounded(upgrade, MAX_RELAYED_BYTES).on_upgrade(async move |socket| drop(guest.send((socket, visitor)))))
}
