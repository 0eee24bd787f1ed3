"""What `manifests` prints, and `--olm v1`, on a real API server: extension.py BINARY CASES OPERATORS.

No OLM v1 runs there. The kinds of OLM v1, cert-manager and other add-ons are served by CRDs that take any object.
"""

import itertools
import json
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from checks import BINARY, FIXTURE, Checks, Finished, bundle, must, run, score
from published import versions_of
from servers import api_server

Json = dict[str, Any]

CASES = Path(sys.argv[2]).resolve()
OPERATORS = Path(sys.argv[3]).resolve()
PUBLISHED = 40
NAMESPACE = "operators"
CRD = "widgets.acme.example"
CRD_FILE = "manifests/acme.example_widgets.yaml"
CSV_FILE = "manifests/widget-operator.clusterserviceversion.yaml"
WEBHOOK = (
    "  webhookdefinitions: [{type: ValidatingAdmissionWebhook, generateName: check.acme.example, containerPort: 443, "
    "deploymentName: widget-operator, sideEffects: None, admissionReviewVersions: [v1]}]\n"
)


def serve(group: str, scope: str, *kinds: str) -> None:
    version = {"name": "v1", "served": True, "storage": True}
    schema = {"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}}
    for kind in kinds:
        plural = f"{kind.lower()}s"
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": scope,
                "names": {"kind": kind, "plural": plural},
                "versions": [version | schema],
            },
        }
        must("kubectl", "create", "-f-", stdin=json.dumps(definition))
        must("kubectl", "wait", "--for=condition=Established", f"crd/{plural}.{group}")


def manifests(target: Path, *flags: object) -> str:
    return must(BINARY, "manifests", target, "-n", NAMESPACE, *flags)


def apply(objects: str, *flags: str) -> Finished:
    return run("kubectl", "apply", "--validate=false", "-f-", *flags, stdin=objects)


def become_installer(target: Path, *flags: object) -> str:
    """Creates the installer, and gives the flag with which kubectl acts as it."""
    installer = manifests(target, "--installer", "-o", "json", *flags)
    must("kubectl", "apply", "--validate=false", "-f-", stdin=installer)
    account = json.loads(installer)["items"][0]["metadata"]["name"]
    return f"--as=system:serviceaccount:{NAMESPACE}:{account}"


def apply_patiently(objects: str, *flags: str) -> Finished:
    """The API server takes a moment to learn of a new role."""
    applied = apply(objects, *flags)
    if "forbidden" in applied.stderr:
        time.sleep(1)
        applied = apply(objects, *flags)
    return applied


def the_installer_applies(target: Path, *flags: str) -> tuple[str, bool]:
    printed = bundle("manifests", target, "-n", NAMESPACE, *flags)
    advised = ["--server-side"] if "--server-side" in printed.stderr else []
    applied = apply_patiently(printed.stdout, become_installer(target, *flags), *advised)

    # With no pod behind it, a webhook would refuse the next bundle's objects.
    if "WebhookConfiguration\n" in printed.stdout:
        must("kubectl", "delete", "--all", "validatingwebhookconfigurations,mutatingwebhookconfigurations")
    return f"{target} {flags}: {applied.stderr}", printed.returncode == 0 and applied.returncode == 0


def the_cases_apply() -> Checks:
    """They share most names, so each changes what the one before it has created."""
    for line in (CASES / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        if case.get("objects") and not case["rules"]:
            watch = ["--watch-namespace", case["watch"]] if case["watch"] else []
            yield the_installer_applies(CASES / case["bundle"], "--certificates", case["certificates"], *watch)


def installable() -> Iterator[Path]:
    """The newest bundle of every third package, if OLM v1 takes it."""
    for package in sorted(OPERATORS.iterdir())[::3]:
        newest = versions_of(package)[-1]
        if bundle("validate", newest, "--olm", "v1").returncode == 0:
            yield newest


def published_bundles_apply() -> Checks:
    chosen = list(itertools.islice(installable(), PUBLISHED))
    yield f"{PUBLISHED} published bundles, not {len(chosen)}", len(chosen) == PUBLISHED
    for target in chosen:
        yield the_installer_applies(target)


def edited(name: str, file: str, old: str, new: str) -> Path:
    path = shutil.copytree(FIXTURE, Path(name)) / file
    if old not in path.read_text():
        raise RuntimeError(f"{file} lacks {old}")
    path.write_text(path.read_text().replace(old, new, 1))
    return Path(name).resolve()


def an_upgrade_needs_the_previous_version() -> Checks:
    """A role is named by its rules, so the upgrade has to delete one that the new version does not know."""
    previous = edited("previous", CSV_FILE, "verbs: [", "verbs: [impersonate, ")
    old_roles = manifests(previous, "-o", "json")
    apply(old_roles)
    role = next(item["metadata"]["name"] for item in json.loads(old_roles)["items"] if item["kind"] == "ClusterRole")

    for flags, is_allowed in (([], False), (["--previous", previous], True)):
        installer = become_installer(FIXTURE, *flags)
        yield "the upgrade applies", apply_patiently(manifests(FIXTURE), installer).returncode == 0
        deleted = run("kubectl", "delete", "clusterrole", role, "--wait=false", installer)
        yield f"deleting the old role with {flags}: {deleted.stderr}", (deleted.returncode == 0) == is_allowed

    for objects in (old_roles, manifests(FIXTURE)):
        must("kubectl", "delete", "--ignore-not-found", "-f-", stdin=objects)


def ask(command: str, target: Path) -> Json:
    answer: Json = json.loads(bundle(command, target, "-n", NAMESPACE, "--olm", "v1", "-o", "json").stdout)
    return answer


def expect(target: Path, reason: str | None, *rules: str) -> tuple[str, bool]:
    report = ask("preflight", target)["bundles"][0]
    found = {finding["rule"] for finding in report["findings"]}
    return f"{reason} {rules}: {report}", found == set(rules) and report["prediction"]["reason"] == reason


def what_must_be_there_first() -> Checks:
    with_webhook = edited("webhook", CSV_FILE, "\nspec:\n", f"\nspec:\n{WEBHOOK}")
    yield expect(FIXTURE, None, "cluster/olm-missing")

    serve("olm.operatorframework.io", "Cluster", "ClusterExtension")
    yield expect(FIXTURE, "Succeeded")
    yield expect(with_webhook, "Retrying", "cluster/certificate-provider-missing")

    serve("cert-manager.io", "Namespaced", "Certificate", "Issuer")
    yield expect(with_webhook, "Succeeded")


def an_install_that_is_there() -> Checks:
    objects = manifests(FIXTURE)
    apply(objects)
    yield expect(FIXTURE, "Retrying", "cluster/object-not-adopted")
    yield "no footprint without a ClusterExtension", ask("footprint", FIXTURE)["commands"] == []

    # The marks that OLM v1 and Helm would have left.
    apply(manifests(FIXTURE, "--extension", "--installer", "--name", "ours"))
    owner = "olm.operatorframework.io/owner"
    labels = ["app.kubernetes.io/managed-by=Helm", f"{owner}-kind=ClusterExtension", f"{owner}-name=ours"]
    release = ["meta.helm.sh/release-name=ours", f"meta.helm.sh/release-namespace={NAMESPACE}"]
    must("kubectl", "label", "-f-", *labels, stdin=objects)
    must("kubectl", "annotate", "-f-", *release, stdin=objects)
    yield expect(FIXTURE, "Succeeded")

    renamed = edited("renamed", CRD_FILE, "properties:\n", "format: int32\n          properties:\n")
    yield expect(renamed, "Retrying", "crd-upgrade/other")

    without_crd = edited("dropped", CSV_FILE, "  customresourcedefinitions:", "  unread:")
    (without_crd / CRD_FILE).unlink()
    rules = {finding["rule"] for finding in ask("preflight", without_crd)["bundles"][0]["findings"]}
    yield f"the CRD would be deleted: {rules}", "crd-upgrade/dropped" in rules

    yield from the_footprint_is_what_is_there(len(json.loads(manifests(FIXTURE, "-o", "json"))["items"]))


def the_footprint_is_what_is_there(rendered: int) -> Checks:
    widget = {"apiVersion": "acme.example/v1", "kind": "Widget", "metadata": {"name": "mine"}, "spec": {"teeth": 8}}
    must("kubectl", "create", "-n", NAMESPACE, "-f-", stdin=json.dumps(widget))

    footprint = ask("footprint", FIXTURE)
    removed = {(item["kind"], item["name"]) for item in footprint["objects"] if item["removed_with"] == "extension"}
    expected = {("ClusterExtension", "ours"), ("CustomResourceDefinition", CRD), ("Widget", "mine")}
    yield f"what goes with the ClusterExtension: {removed}", expected <= removed and len(removed) == rendered + 2
    yield "the loss of data is told", any("every custom resource" in caution for caution in footprint["cautions"])

    for command in footprint["commands"]:
        must("sh", "-c", command["command"])
    left = must("kubectl", "get", "clusterextensions,widgets,clusterroles,serviceaccounts", "-A", "-o", "name")
    yield f"the commands delete what no controller would: {left}", "/ours" not in left and "/mine" not in left

    # No garbage collector runs here.
    must("kubectl", "delete", "-f-", stdin=manifests(FIXTURE))


def on_a_cluster() -> Checks:
    with api_server():
        must("kubectl", "create", "namespace", NAMESPACE)
        must("kubectl", "create", "namespace", "apps")

        yield from what_must_be_there_first()
        yield from an_install_that_is_there()
        yield from an_upgrade_needs_the_previous_version()

        serve("monitoring.coreos.com", "Namespaced", "PodMonitor", "PrometheusRule", "ServiceMonitor")
        yield from the_cases_apply()
        yield from published_bundles_apply()


if __name__ == "__main__":
    sys.exit(score(on_a_cluster))
