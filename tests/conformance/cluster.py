"""Runs the checks that need a real API server: cluster.py BINARY OLM_CRDS."""

import json
import os
import subprocess
import sys
from pathlib import Path

from checks import BINARY, FIXTURE, ROOT, Checks, must, run, score
from servers import Cluster, api_server, distribution
from upgrades import upgrades_agree

OLM_CRDS = Path(sys.argv[2]).resolve()


def the_rules_agree(cluster: Cluster) -> Checks:
    # With the flags of `make test`, so that its build serves here too.
    flags = os.environ["CARGO_FLAGS"].split()
    command = ["cargo", "test", "--locked", "--lib", *flags, "--", "--ignored", "--nocapture", "testing::api_server"]
    variables = os.environ | {"API_SERVER": cluster.url, "API_TOKEN": f"{cluster.token}admin"}
    yield "the rules' examples and mutations", subprocess.run(command, cwd=ROOT, env=variables).returncode == 0


def the_table_of_types_is_current() -> Checks:
    """The mutations draw their fields from that table."""
    document = must("kubectl", "get", "--raw", "/openapi/v2")
    generated = must(sys.executable, ROOT / "tests/tools/kube_types.py", stdin=document)
    committed = (ROOT / "src/kube/types/kubernetes.txt").read_text()

    # The first line names the release that it was made from.
    yield "the table of Kubernetes' types", generated.splitlines()[1:] == committed.splitlines()[1:]


def the_mirror_job_is_accepted() -> Checks:
    must("kubectl", "create", "namespace", "restricted")
    must("kubectl", "label", "namespace", "restricted", "pod-security.kubernetes.io/warn=restricted")

    strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "-n", "restricted", "-o", "json"]
    applied = run("kubectl", "apply", "-f", ROOT / "deploy/mirror-job.yaml", *strictly)
    yield f"the mirror job {applied.stderr}", applied.returncode == 0

    job = json.loads(applied.stdout)["items"][1]["spec"]
    arguments = job["template"]["spec"]["containers"][0]["args"]
    yield "as many shards as completions", f"--shard=$(SHARD)/{job['completions']}" in arguments


def catalog_sources_are_accepted() -> Checks:
    entry = json.loads(must(BINARY, "render", FIXTURE))
    package = {"schema": "olm.package", "name": entry["package"], "defaultChannel": "a"}
    channel = {"schema": "olm.channel", "package": entry["package"], "name": "a", "entries": [{"name": entry["name"]}]}

    Path("3.catalog").mkdir()
    Path("3.catalog/all.json").write_text("".join(map(json.dumps, (package, channel, entry))))

    with distribution() as host:
        flags = ["--exclude", "registry.example", "--manifests-dir", "out", "--catalog-namespace", "default"]
        must(BINARY, "mirror", "./3.catalog", "--to", host, *flags)

    applied = run("kubectl", "apply", "-f", "out/catalog-source.yaml", "--dry-run=server", "--validate=strict")
    yield f"the CatalogSource {applied.stderr}", applied.returncode == 0


def on_a_cluster() -> Checks:
    with api_server() as cluster:
        must("kubectl", "create", "-f", OLM_CRDS)
        must("kubectl", "wait", "--for=condition=Established", "crd", "--all")

        yield from the_table_of_types_is_current()
        yield from the_mirror_job_is_accepted()
        yield from catalog_sources_are_accepted()
        yield from upgrades_agree()
        yield from the_rules_agree(cluster)


if __name__ == "__main__":
    sys.exit(score(on_a_cluster))
