//! Who hears whom.

use glam::Vec3;
use tickwire_wire::EntityId;

/// How far a voice carries in the open channel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Reach {
    /// To every player.
    #[default]
    Everyone,
    /// To those with the speaker's team number.
    Team,
    /// To those within so many metres.
    Proximity(f32),
}

/// What the relay knows of one player.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Member {
    /// The player.
    pub id: EntityId,
    /// Its team.
    pub team: u8,
    /// Where its character is. Without one, it is near nobody.
    pub position: Option<Vec3>,
    /// 0 is the open channel. Those in any other hear each other, wherever they are, and nobody else.
    pub channel: u32,
    /// Whether nobody hears it.
    pub is_silenced: bool,
}

/// The rules' word on voice, as of one tick. A player who is not in it neither speaks nor hears.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routing {
    /// How far voices carry.
    pub reach: Reach,
    /// The players.
    pub members: Vec<Member>,
    /// Each speaker, with each listener from whom the rules hide its character, in order. Being near would give it away.
    pub hidden: Vec<(EntityId, EntityId)>,
}

impl Routing {
    /// Those who may hear a speaker.
    pub fn audience(&self, speaker: EntityId) -> impl Iterator<Item = EntityId> + use<'_> {
        let speaker = self.members.iter().find(|member| member.id == speaker && !member.is_silenced);
        let hears = move |listener: &&Member| speaker.is_some_and(|speaker| self.carries(speaker, listener));
        self.members.iter().filter(hears).map(|listener| listener.id)
    }

    fn carries(&self, speaker: &Member, listener: &Member) -> bool {
        let is_in_reach = || match self.reach {
            Reach::Everyone => true,
            Reach::Team => speaker.team == listener.team,
            Reach::Proximity(metres) => {
                speaker.position.zip(listener.position).is_some_and(|(mouth, ear)| mouth.distance(ear) <= metres)
                    && self.hidden.binary_search(&(speaker.id, listener.id)).is_err()
            }
        };
        speaker.id != listener.id && speaker.channel == listener.channel && (speaker.channel != 0 || is_in_reach())
    }
}
