//! Hosts from `platform.baremetal.hosts`: their roles, and the items that repeat a listed host.

use super::*;

#[test]
fn baremetal_hosts_fill_the_pools_in_order() {
    let address = "ipv4: {enabled: true, address: [{ip: 198.51.100.31, prefix-length: 24}]}";
    let dir = with_baremetal_hosts(&format!(
        "role: worker, networkConfig: {{interfaces: [{{name: eno1, {address}}}]}}"
    ));
    dir.replace(
        CONFIG,
        "    apiVIPs:",
        "    additionalNTPServers: [ntp.example.com]\n    apiVIPs:",
    );
    // The agent-based installer needs no management controller.
    dir.replace(
        CONFIG,
        "bmc: {address: 'ipmi://192.0.2.5', username: u, password: p}, ",
        "",
    );
    dir.ok(CREATE);
    assert_eq!(
        roles(&dir),
        "m1=worker m2=master m3=master m4=master m5=worker"
    );
    assert_eq!(
        dir.json("inventory.json")["hosts"]["m1"]["addresses"],
        json!(["198.51.100.31/24"])
    );
    assert!(keyfile(&dir, "m1", "eno1").contains("interface-name=eno1\n"));
    assert!(dir.shipped("hosts/m2.ign")["/etc/chrony.conf"].contains("server ntp.example.com"));

    dir.write(AGENT, "apiVersion: v1beta1\nrendezvousIP: 198.51.100.31\n");
    assert_no_file_changes(&dir);
}

#[test]
fn an_item_with_only_a_controller_may_repeat_a_listed_host() {
    for names in [["m1", "m2", "m3", "m4", "m5"], ["a", "b", "c", "d", "e"]] {
        let dir = with_baremetal_hosts("");
        let [a, b, c, d, e] = names;
        dir.replace(
            CONFIG,
            "  name: master\n",
            &format!("  name: master\n  hosts: [{{name: {a}}}, {{name: {b}}}, {{name: {c}}}]\n"),
        );
        dir.replace(
            CONFIG,
            "- name: worker\n",
            &format!("- name: worker\n  hosts: [{{name: {d}}}, {{name: {e}}}]\n"),
        );
        let warns = dir.ok(CREATE).err.contains("may be another name");
        assert_eq!(warns, a != "m1");
        assert_eq!(
            roles(&dir),
            format!("{a}=master {b}=master {c}=master {d}=worker {e}=worker")
        );
    }
}

#[test]
fn the_hosts_of_an_installed_cluster_keep_their_roles() {
    let dir = with_baremetal_hosts("");
    dir.ok(CREATE);
    dir.append(CONFIG, "installed: true\n");
    // The master m2 gives way to another machine, and then returns under another name.
    let (old, new) = (
        "m2, bootMACAddress: '52:54:00:00:01:02'",
        "new, bootMACAddress: '52:54:00:00:01:09'",
    );
    dir.replace(CONFIG, old, new);
    dir.ok(CREATE);
    assert_eq!(
        roles(&dir),
        "m1=master m3=master m4=worker m5=worker new=worker"
    );
    dir.replace(CONFIG, new, &old.replace("m2", "back"));
    dir.ok(CREATE);
    assert_eq!(
        roles(&dir),
        "back=master m1=master m3=master m4=worker m5=worker"
    );
}

#[test]
fn one_more_listed_host_leaves_the_baremetal_hosts_in_their_pools() {
    let dir = with_baremetal_hosts("");
    dir.replace(
        CONFIG,
        "- name: worker\n",
        "- name: worker\n  hosts: [{name: w}]\n",
    );
    assert!(dir.ok(CREATE).err.contains("more hosts than replicas"));
    assert_eq!(
        roles(&dir),
        "m1=master m2=master m3=master m4=worker m5=worker w=worker"
    );
}

#[test]
fn an_item_with_the_name_of_one_host_and_the_mac_of_another_is_an_error() {
    let dir = with_baremetal_hosts("");
    let hosts = "hosts: [{name: m1}, {name: w, mac: '52:54:00:00:01:01'}]";
    dir.replace(
        CONFIG,
        "- name: worker\n",
        &format!("- name: worker\n  {hosts}\n"),
    );
    dir.refuses(3, CREATE, &["platform.baremetal.hosts[0]", "matches both"]);
}

#[test]
fn the_bootstrap_machine_may_be_a_later_worker_among_the_baremetal_hosts() {
    let dir = with_baremetal_hosts("");
    dir.replace(
        CONFIG,
        "- name: worker\n",
        "- name: worker\n  hosts: [{name: m5}]\n",
    );
    dir.append(
        CONFIG,
        "bootstrapHost: {name: b, mac: '52:54:00:00:01:05'}\n",
    );
    dir.ok("validate");
}
