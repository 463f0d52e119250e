import json
import os
import shutil
import subprocess

import pytest
import yaml
from conftest import AWKWARD, INSTALLER, REPOSITORY, example, run


def provider_config(folder):
    return yaml.safe_load((folder / "manifests/cloud-provider-config.yaml").read_text())["data"]["config"]


def as_gcfg_reads(text):
    debian_go = {**os.environ, "GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    return json.loads(run("/usr/bin/go", "run", REPOSITORY / "testdata/gcfg/main.go", input=text, env=debian_go).stdout)


def test_both_vsphere_forms_keep_awkward_values(create):
    config = example("vsphere")
    path = f"/main/vm/{AWKWARD}"
    config["platform"]["vsphere"]["failureDomains"][0]["topology"]["folder"] = path
    config["platform"]["vsphere"]["vcenters"][0]["datacenters"].append(AWKWARD)
    assert (
        AWKWARD
        in yaml.safe_load(provider_config(create(config, "manifests")))["vcenter"]["vcenter.example.com"]["datacenters"]
    )
    config.update(release="4.18.5", featureSet="CustomNoUpgrade", featureGates=["VSphereMultiVCenters=false"])
    read = as_gcfg_reads(provider_config(create(config, "manifests")))
    assert read["Workspace"]["Folder"] == path
    assert AWKWARD in read["VirtualCenter"]["vcenter.example.com"]["Datacenters"]


def test_gcp_keeps_awkward_values(create, tmp_path):
    shutil.copy(REPOSITORY / "assets/examples/gcp/platform-facts.yaml", tmp_path)
    config = example("gcp")
    config["platform"]["gcp"].update(network="a", controlPlaneSubnet="b", computeSubnet=AWKWARD)
    assert as_gcfg_reads(provider_config(create(config, "manifests")))["Global"]["Subnetwork"] == AWKWARD


@pytest.mark.parametrize("style", [{}, {"default_flow_style": True, "width": 40}])
def test_edits_by_pyyaml_and_jq_survive_a_new_base_domain(create, style):
    folder = create(example("openshift"))
    for path in [*folder.glob("manifests/*"), *folder.glob("openshift/*")]:
        value = yaml.safe_load(path.read_text())
        if value["kind"] == "Scheduler":
            value["spec"]["mastersSchedulable"] = True
        path.write_text(yaml.safe_dump(value, **style))
    edit = '.storage.files += [{path: "/etc/mine", contents: {source: "data:,x"}}]'
    (folder / "worker.ign").write_text(run("jq", edit, folder / "worker.ign").stdout)
    run("sed", "-i", "s/^baseDomain:.*/baseDomain: example.org/", folder / "install-config.yaml")
    run(INSTALLER, "create", "ignition-configs", "--keep-identity", "--dir", folder)

    worker = json.loads((folder / "worker.ign").read_text())
    assert worker["storage"]["files"][0]["path"] == "/etc/mine"
    assert "api-int.demo.example.org" in worker["ignition"]["config"]["merge"][0]["source"]
    assert yaml.safe_load((folder / "manifests/cluster-scheduler-02-config.yml").read_text())["spec"][
        "mastersSchedulable"
    ]
    run("grep", "-r", "demo.example.com", folder / "manifests", folder / "openshift", status=1)


def ignition_file(**fields):
    return {"storage": {"files": [{"path": "/etc/a", **fields}]}}


@pytest.mark.parametrize(
    "config",
    [
        ignition_file(mode=0o644, contents={"source": "data:,a%20b"}),
        ignition_file(contents={"source": "data:text/plain;charset=utf-8;base64,YQ=="}),
        ignition_file(path="etc/a"),
        ignition_file(path="/etc/../a"),
        ignition_file(mode=0o10000),
        ignition_file(mode="0644"),
        ignition_file(overwrite=True),
        ignition_file(contents={"source": "data:;base64,Y"}),
        ignition_file(contents={"source": "data:,a b"}),
        ignition_file(contents={"source": "ftp://example.com/a"}),
        ignition_file(contents={"source": "data:,a", "compression": "xz"}),
        {"storage": {"files": [{"path": "/a"}], "links": [{"path": "/a", "target": "/b"}]}},
        {"storage": {"filesystems": [{"device": "/dev/sdb", "path": "/var/a"}]}},
        {"systemd": {"units": [{"name": "a.service", "dropins": [{"name": "b.conf"}]}]}},
        {"systemd": {"units": [{"name": "a.service", "dropins": [{"name": "b"}]}]}},
        {"systemd": {"units": [{"name": "a"}]}},
        {"ignition": {"version": "3.2"}},
        ignition_file(contents={"source": "data:;base64,YWFh\nYQ=="}),
        ignition_file(contents={"source": "data:;base64,YQ"}),
        ignition_file(contents={"source": "data:,100%"}),
        ignition_file(contents={"source": "data:,a", "verification": {"hash": "md5-1"}}),
        {"passwd": {"users": [{"name": "core"}, {"name": "core"}]}},
        {"storage": {"disks": [{"device": "/dev/sdb", "partitions": [{"sizeMiB": 9}]}]}},
        {"systemd": {"units": [{"name": "a.service", "contents": "[Service]\nExecStart /bin/true\n"}]}},
        {"systemd": {"units": [{"name": "a.service", "contents": "[Unit"}]}},
        {"systemd": {"units": [{"name": "a.service", "contents": "#\n[Service]\nExecStart=a \\\n [ b\n; c\n"}]}},
    ],
)
def test_a_machine_config_is_judged_as_ignition_judges_it(tmp_path, config):
    config = {"ignition": {"version": "3.2.0"}} | config
    verdict = subprocess.run(["ignition-validate", "-"], input=json.dumps(config), text=True, check=False)
    metadata = {"name": "own", "labels": {"machineconfiguration.openshift.io/role": "worker"}}
    manifest = {"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig", "metadata": metadata}
    (tmp_path / "openshift").mkdir()
    (tmp_path / "openshift/own.yaml").write_text(yaml.safe_dump(manifest | {"spec": {"config": config}}))
    run(INSTALLER, "create", "manifests", "--example=openshift", cwd=tmp_path, status=3 if verdict.returncode else 0)
