"""The Kubernetes pool, against a real API server. There is no kubelet, so no pod runs: the test reads each Job back,
and runs its command itself."""

import base64
import json
import os
import secrets
import subprocess

import pytest
from support.cluster import add_pool, free_ports, live_tokens
from support.planted import FAILURE
from support.programs import BUILD, wait_for

TOOLS = BUILD / "kubernetes"
IMAGE = "registry.invalid/heisen-worker:1"


class Kubernetes:
    def __init__(self, heisen):
        if not (TOOLS / "bin/kube-apiserver").exists():
            subprocess.run(["micromamba", "create", "-y", "-q", "-p", TOOLS, "-c", "conda-forge",
                            "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"], check=True)
        home, token = heisen.home, secrets.token_hex(16)
        port, store_port, peer_port = free_ports(3)
        url, store = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{store_port}"
        subprocess.run(["openssl", "genrsa", "-out", home / "accounts.key", "2048"], check=True, capture_output=True)
        (home / "users.csv").write_text(f"{token},operator,1,system:masters\n")
        heisen.start(TOOLS / "bin/etcd", "--data-dir=etcd", f"--listen-client-urls={store}",
                     f"--advertise-client-urls={store}", f"--listen-peer-urls=http://127.0.0.1:{peer_port}")
        heisen.start(TOOLS / "bin/kube-apiserver", f"--etcd-servers={store}", "--bind-address=127.0.0.1",
                     "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", f"--secure-port={port}",
                     "--cert-dir=certificates", "--token-auth-file=users.csv", "--authorization-mode=RBAC",
                     "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
                     f"--service-account-issuer={url}", "--service-cluster-ip-range=10.0.0.0/24")
        (home / "kubeconfig").write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test",
                          "cluster": {"server": url, "certificate-authority": "certificates/apiserver.crt"}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        heisen.env |= {"KUBECONFIG": str(home / "kubeconfig"), "KUBECACHEDIR": str(home / "kubecache"),
                       "PATH": f"{TOOLS}/bin:{os.environ['PATH']}"}
        self.env = heisen.env
        wait_for(lambda: self.kubectl("get", "--raw=/readyz", check=False) == "ok", "the API server")
        self.kubectl("create", "namespace", "ci")

    def kubectl(self, *arguments, check=True):
        return subprocess.run(["kubectl", *arguments], env=self.env, check=check, capture_output=True, text=True).stdout

    def list(self, kinds):
        return json.loads(self.kubectl("get", kinds, "--namespace=ci", "--output=json"))["items"]


@pytest.fixture
def kubernetes(heisen):
    return Kubernetes(heisen)


def pool_with(**pool):
    return {"use": "kubernetes", "workers": 1, "settings": {"image": IMAGE, "kubectl_options": "--namespace=ci"}} | pool


def run_in_place_of_a_pod(heisen, kubernetes, job):
    pod = job["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    mounted = pod["volumes"][0]["secret"]["secretName"]
    (secret,) = [item for item in kubernetes.list("secrets") if item["metadata"]["name"] == mounted]
    (heisen.home / "mount").mkdir()
    for name, content in secret["data"].items():
        (heisen.home / "mount" / name).write_bytes(base64.b64decode(content))
    mount = container["volumeMounts"][0]["mountPath"]
    return heisen.start(*[word.replace(mount, str(heisen.home / "mount")).replace("$(NODE_NAME)", "node-1")
                          for word in container["command"]])


def test_a_job_is_accepted_holds_no_token_and_its_command_completes_a_hunt(heisen, plant, kubernetes):
    planted, daemon, label = plant(), heisen.serve(), "it's, [odd]: \"so\""
    (heisen.home / "ca.pem").write_text("only read over TLS\n")
    add_pool(daemon, pool_with(slots=2, idle="3s", labels=[label], ca_file="ca.pem"),
             planted.project | {"labels": [label]})
    cluster = daemon.report(FAILURE)

    (job,) = wait_for(lambda: kubernetes.list("jobs"))
    assert "hsn_" not in json.dumps(job)
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert (container["image"], container["resources"]["requests"]["cpu"]) == (IMAGE, "2")
    run_in_place_of_a_pod(heisen, kubernetes, job)
    assert (heisen.home / "mount/ca.pem").exists()

    assert daemon.wait_for_hunts(cluster)["culprit"]["commit"] == planted.culprit
    assert heisen.sql("SELECT DISTINCT host FROM observations") == [("node-1",)]
    wait_for(lambda: not kubernetes.list("jobs,secrets"), "the idle worker's Job to go")
    assert live_tokens(heisen) == []


def test_each_arch_selects_its_nodes_and_jobs_that_never_run_are_deleted(heisen, plant, kubernetes):
    daemon, platforms = heisen.serve(), ["linux-x86-64", "linux-arm", "linux-arm64"]
    add_pool(daemon, pool_with(platforms=platforms), plant().project | {"platforms": platforms})
    daemon.report(FAILURE)
    jobs = wait_for(lambda: len(found := kubernetes.list("jobs")) == len(platforms) and found)
    platform_of = dict(heisen.sql("SELECT name, platform FROM pool_workers"))
    assert {platform_of[job["metadata"]["name"]]: job["spec"]["template"]["spec"]["nodeSelector"]["kubernetes.io/arch"]
            for job in jobs} == {"linux-x86-64": "amd64", "linux-arm": "arm", "linux-arm64": "arm64"}

    heisen.sql("UPDATE pool_workers SET due_ms = 0")
    daemon.process.wait_for_output("did not arrive in time")
    wait_for(lambda: not {item["metadata"]["name"] for item in kubernetes.list("jobs,secrets")} & platform_of.keys())
