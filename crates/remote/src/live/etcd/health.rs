//! Lists the members of etcd with their health, and decides whether etcd can do without one.

use super::output_of;
use crate::{
    cluster::{Error, Kind},
    process::printable,
    ssh::{Script, Ssh},
};
use serde::Deserialize;
use std::time::Duration;

/// How long the questions to all members may take. The script gives each five seconds.
const TIMEOUT: Duration = Duration::from_secs(180);

/// A member of etcd.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    /// Its name, which is that of its Node. A member that has never started is named by its URL.
    pub(crate) name: String,
    /// Whether it is still catching up, and has no vote.
    pub(crate) is_learner: bool,
    pub(crate) health: Health,
}

/// The state of a member of etcd.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Health {
    /// It answers, has a leader, and reports no alarm.
    Healthy,
    /// It does not answer.
    Silent,
    /// It answers, but belongs to no quorum.
    NoLeader,
    /// It reports this alarm. etcd refuses writes until an administrator clears it.
    Alarm(String),
}

/// Whether etcd goes on working while one node is down.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Spare {
    /// The other members have a quorum, or etcd is external.
    Yes,
    /// The node has the only vote, so etcd is down for as long as the node is.
    OnlyMember,
    /// etcd would have no quorum. Holds the reason.
    No(String),
}

/// The answer to `cluster/member/list`. etcd leaves out each field that is empty or false.
#[derive(Deserialize)]
struct MemberList {
    members: Vec<ListedMember>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct ListedMember {
    #[serde(rename = "ID")]
    id: String,
    name: String,
    #[serde(rename = "peerURLs")]
    peer_urls: Vec<String>,
    #[serde(rename = "isLearner")]
    is_learner: bool,
}

/// The answer to `maintenance/status`.
#[derive(Deserialize)]
struct Status {
    header: Header,
    leader: Option<String>,
    #[serde(default)]
    errors: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    member_id: String,
}

/// Returns the members of etcd as a control-plane node sees them, each with its health. If that
/// node's own member is down, another is asked. The list is empty if etcd is external.
pub(crate) fn members(ssh: &Ssh) -> Result<Vec<Member>, Error> {
    let doing = format!("list the members of etcd from {}", ssh.name());
    let output = output_of(ssh, &Script::new("etcd/members.sh"), TIMEOUT, &doing)?;
    parse(&output).map_err(|error| {
        let problem = format!("cannot {doing}: the response cannot be parsed: {error}");
        let fix =
            "make sure that etcd is version 3.5 or later, and that port 2379 is served by etcd";
        Error::new(Kind::Failed, problem, fix)
    })
}

/// Parses the output of `members.sh`.
fn parse(output: &[u8]) -> serde_json::Result<Vec<Member>> {
    if output.is_empty() {
        return Ok(Vec::new());
    }
    let mut reader = serde_json::Deserializer::from_slice(output);
    let list = MemberList::deserialize(&mut reader)?;
    let statuses: Vec<Status> = reader.into_iter().collect::<Result<_, _>>()?;
    let mut members = Vec::new();
    for listed in list.members {
        let is_own = |status: &&Status| status.header.member_id == listed.id;
        let name = match listed.name.as_str() {
            "" => listed.peer_urls.join(","),
            name => name.to_owned(),
        };
        members.push(Member {
            name: printable(name.as_bytes()),
            is_learner: listed.is_learner,
            health: statuses.iter().find(is_own).map_or(Health::Silent, health),
        });
    }
    members.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(members)
}

fn health(status: &Status) -> Health {
    if status.leader.as_deref().is_none_or(|leader| leader == "0") {
        return Health::NoLeader;
    }
    // An alarm reads `memberID:NUMBER alarm:NOSPACE`.
    match status.errors.first() {
        Some(error) => {
            let name = error.rsplit("alarm:").next().unwrap_or(error);
            Health::Alarm(printable(name.as_bytes()))
        }
        None => Health::Healthy,
    }
}

/// Decides whether etcd keeps its quorum while the node `node_name` is down.
pub(crate) fn can_spare(members: &[Member], node_name: &str) -> Spare {
    if members.is_empty() {
        return Spare::Yes;
    }
    let voters = || members.iter().filter(|member| !member.is_learner);
    let others = || voters().filter(|member| member.name != node_name);
    let (total, needed) = (voters().count(), voters().count() / 2 + 1);
    if total == 1 && others().count() == 0 {
        return Spare::OnlyMember;
    }
    let faults: Vec<String> = others().filter_map(Member::fault).collect();
    let left = others().count() - faults.len();
    if left >= needed {
        return Spare::Yes;
    }
    let mut reason = format!(
        "etcd needs {needed} of its {total} voting members, and without {node_name} it would have {left}"
    );
    if !faults.is_empty() {
        reason += &format!(": {}", faults.join(", "));
    }
    Spare::No(reason)
}

/// Returns the names of the members that do not answer, have no leader or report an alarm.
pub(crate) fn unhealthy(members: &[Member]) -> Vec<String> {
    let faulty = members.iter().filter(|member| member.fault().is_some());
    faulty.map(|member| member.name.clone()).collect()
}

impl Member {
    /// Says what is wrong with this member, as in "cp-1 does not answer". `None` if it is healthy.
    pub(crate) fn fault(&self) -> Option<String> {
        let name = &self.name;
        match &self.health {
            Health::Healthy => None,
            Health::Silent => Some(format!("{name} does not answer")),
            Health::NoLeader => Some(format!("{name} has no leader")),
            Health::Alarm(alarm) => Some(format!("{name} reports the alarm {alarm}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Builds members from words. After a name, `-` is silent, `?` has no leader, `!` has an alarm,
    /// and `+` is a healthy learner.
    fn cluster(words: &str) -> Vec<Member> {
        let member = |word: &str| Member {
            name: word[..1].into(),
            is_learner: word.contains('+'),
            health: match word.chars().last() {
                Some('-') => Health::Silent,
                Some('?') => Health::NoLeader,
                Some('!') => Health::Alarm("NOSPACE".into()),
                _ => Health::Healthy,
            },
        };
        words.split_whitespace().map(member).collect()
    }

    #[test]
    fn a_node_can_be_spared_only_if_the_others_have_a_quorum() {
        let no = |needed, total, left, faults| {
            Spare::No(format!(
                "etcd needs {needed} of its {total} voting members, and without a it would have {left}{faults}"
            ))
        };
        let alarms = ": b reports the alarm NOSPACE, c reports the alarm NOSPACE";
        for (words, expected) in [
            ("", Spare::Yes),
            ("a", Spare::OnlyMember),
            ("a b+", Spare::OnlyMember),
            ("a b", no(2, 2, 1, "")),
            ("a b c+", no(2, 2, 1, "")),
            ("a+ b", Spare::Yes),
            ("a b c", Spare::Yes),
            ("a- b c", Spare::Yes),
            ("a b c d+-", Spare::Yes),
            ("a b- c", no(2, 3, 1, ": b does not answer")),
            ("a b c?", no(2, 3, 1, ": c has no leader")),
            ("a! b! c!", no(2, 3, 0, alarms)),
            ("a b c d-", no(3, 4, 2, ": d does not answer")),
            ("a b c d e-", Spare::Yes),
            ("b c d-", Spare::Yes),
            ("b-", no(1, 1, 0, ": b does not answer")),
        ] {
            assert_eq!(can_spare(&cluster(words), "a"), expected, "{words}");
        }
    }

    #[test]
    fn every_fault_makes_a_member_unhealthy() {
        assert_eq!(
            unhealthy(&cluster("a b- c? d! e+ f+-")),
            ["b", "c", "d", "f"]
        );
    }

    #[test]
    fn each_status_is_matched_to_its_member() {
        let output = r#"
            {"members": [{"ID": "5", "name": "e", "isLearner": true}, {"ID": "1", "name": "a"}, {"ID": "2", "name": "b"},
              {"ID": "3", "name": "c"}, {"ID": "4", "name": "d"}, {"ID": "6", "peerURLs": ["f"], "isLearner": true}]}
            {"header": {"member_id": "5"}, "leader": "1", "isLearner": true}
            {"header": {"member_id": "1"}, "leader": "1"}
            {"header": {"member_id": "3"}, "errors": ["etcdserver: no leader"]}
            {"header": {"member_id": "4"}, "leader": "1", "errors": ["memberID:4 alarm:NOSPACE "]}
            {"header": {"member_id": "9"}, "leader": "9"}
        "#;
        assert_eq!(
            parse(output.as_bytes()).unwrap(),
            cluster("a b- c? d! e+ f+-")
        );
        assert_eq!(parse(b"").unwrap(), []);
        assert!(parse(b"{}").is_err());
    }
}
