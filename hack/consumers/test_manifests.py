import json
import os
import shutil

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
    config.update(featureSet="CustomNoUpgrade", featureGates=["VSphereMultiVCenters=false"])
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
