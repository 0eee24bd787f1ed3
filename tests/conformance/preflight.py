"""`preflight` and `footprint` on a real API server, which no OLM watches: preflight.py BINARY OLM_CRDS."""

import json
import sys
from pathlib import Path

from checks import Checks, must, run, score
from cluster_access import every_kind_of_login_works, faults_are_no_crash, many_objects_fit_in_memory
from scenes import CSV, DONE, PREVIOUS, UNMET, Json, Scene
from servers import Cluster, api_server, wait_for
from stuck_installs import stuck_installs_are_explained

OLM_CRDS = Path(sys.argv[2]).resolve()


def olm_itself() -> Checks:
    yield Scene(groups=0).expect(None, "olm-missing")

    # An OLM whose CSVs have no status.
    csv_crd = next(OLM_CRDS.glob("*serviceversions.yaml"))
    definition = json.loads(must("kubectl", "create", "--dry-run=client", "-o", "json", "-f", csv_crd))
    whole = json.dumps(definition)
    del definition["spec"]["versions"][0]["subresources"]
    must("kubectl", "create", "-f-", stdin=json.dumps(definition))
    run("kubectl", "create", "-f", OLM_CRDS)
    must("kubectl", "wait", "--for=condition=Established", "crd", "--all")
    yield Scene().expect(None, "csv-status-missing")

    must("kubectl", "replace", "-f-", stdin=whole)
    wait_for(["sh", "-c", "kubectl get --raw /apis/operators.coreos.com/v1alpha1 | grep -q versions/status"])
    yield Scene().expect(DONE)


def operator_groups() -> Checks:
    scene = Scene(groups=0)
    yield scene.expect("NoOperatorGroup", "operator-group-missing")
    scene.fix()
    yield scene.expect(DONE)

    yield Scene(groups=2).expect("TooManyOperatorGroups", "operator-group-multiple")
    yield Scene(selector={"matchLabels": {"no": "match"}}).expect("NoTargetNamespaces", "operator-group-empty")

    scene = Scene(labels={"team": "a"}, selector={"matchLabels": {"team": "a"}})
    yield scene.expect("UnsupportedOperatorGroup", "install-mode-unsupported")
    scene.fix()
    yield scene.expect(DONE)

    provides = {"annotations": {"olm.providedAPIs": f"Widget.v1.{scene.group}"}}
    rival = Scene(groups=0)
    rival.create(rival.manifest("OperatorGroup", "rival", provides))
    yield scene.expect("InterOperatorGroupOwnerConflict", "api-provided-elsewhere")

    yield Scene(staticProvidedAPIs=True).expect("CannotModifyStaticOperatorGroupProvidedAPIs", "operator-group-static")
    yield Scene(serviceAccountName="installer").expect(None, "operator-group-scoped")


def other_csvs() -> Checks:
    scene = Scene()
    scene.create_other_csv(PREVIOUS)
    scene.subscribe(installedCSV=PREVIOUS)
    yield scene.expect(DONE)

    condition = {"type": "Upgradeable", "status": "False", "reason": "Migrating", "message": "Wait"}
    spec = {"conditions": [condition | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}
    scene.create(scene.manifest("OperatorCondition", PREVIOUS, spec=spec))
    yield scene.expect("OperatorConditionNotUpgradeable", "not-upgradeable")

    scene.kubectl("delete", "operatorcondition", PREVIOUS)
    scene.edit(scene.csv, f"  replaces: {PREVIOUS}\n", "")
    yield scene.expect(None, "upgrade-edge-unknown")

    scene = Scene()
    scene.create_other_csv("rival.v1.0.0")
    yield scene.expect("OwnerConflict", "crd-owned-by-other")


def requirements_are_told_at_once() -> Checks:
    scene = Scene()
    scene.edit(scene.csv, "1.21.0", "1.99.0")
    scene.edit(
        scene.csv, "    owned:", "    required: [{name: gears.other.example, version: v1, kind: Gear}]\n    owned:"
    )
    scene.add_to_spec("apiservicedefinitions: {required: [{group: m.example, version: v1, kind: M, name: ms}]}")
    scene.add_to_spec(
        "nativeAPIs: [{group: apps, version: v1, kind: Deployment}, {group: r.example, version: v1, kind: R}]"
    )

    rules = ["csv/min-kube-version-above-target", "crd-missing", "api-service-missing", "native-api-missing"]
    yield scene.expect(UNMET, *rules)

    service = {"group": "m.example", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    scene.create(
        scene.manifest("APIService", "v1.m.example", spec=service | {"service": {"name": "a", "namespace": "b"}})
    )
    yield "an API service that is down", any("not available" in found["message"] for found in scene.findings())
    scene.kubectl("delete", "apiservice", "v1.m.example")


def by_hand_and_a_stale_status() -> Checks:
    scene = Scene()
    yield scene.expect(UNMET, "crd-missing", "service-account-missing", "permission-missing", by_hand=True)

    scene.kubectl(
        "create",
        "clusterrolebinding",
        scene.name,
        "--clusterrole=cluster-admin",
        f"--group=system:serviceaccounts:{scene.name}",
    )
    scene.create_crd()
    yield scene.expect(UNMET, "service-account-missing", "permission-missing", by_hand=True)

    scene.fix("--by-hand")
    yield scene.expect(DONE, by_hand=True)

    scene.kubectl("create", "-f", scene.csv)
    yield scene.expect(DONE, "csv-unsubscribed")
    scene.subscribe(installedCSV=CSV)
    yield scene.expect(DONE)

    entry = {"group": "", "version": "v1", "message": "", "status": "NotPresent"}
    stale = [entry | {"kind": "CustomResourceDefinition", "name": f"widgets.{scene.group}"}]
    scene.set_status("csv", CSV, phase="Pending", requirementStatus=stale)
    yield scene.expect(DONE, "status-stale")

    owner = {"apiVersion": "v1", "kind": "ClusterServiceVersion", "name": "other", "uid": "1"}
    scene.kubectl("patch", "sa", "widget-operator", "-p", json.dumps({"metadata": {"ownerReferences": [owner]}}))
    yield scene.expect(UNMET, "status-stale", "service-account-missing")


def a_kind_that_is_not_served() -> Checks:
    scene = Scene()
    monitor = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": {"name": "a"}}
    scene.csv.with_name("monitor.json").write_text(json.dumps(monitor))
    yield scene.expect(UNMET, "kind-not-served")


def a_crd_that_is_there_already() -> Checks:
    scene = Scene()
    scene.create_crd()
    scene.create(scene.manifest("Widget", "old", spec={"teeth": 5}))
    scene.edit(scene.crd, "teeth:\n", f"teeth:\n{' ' * 18}multipleOf: 2\n")
    yield scene.expect(UNMET, "custom-resource-invalid")

    scene.edit(scene.crd, "Namespaced", "Cluster")
    scene.edit(scene.crd, "name: v1", "name: v2")
    scene.edit(scene.csv, "version: v1", "version: v2")
    scene.edit(scene.csv, f"{scene.group}/v1", f"{scene.group}/v2")
    yield scene.expect(UNMET, "crd-immutable-changed", "stored-version-dropped")


def a_crd_whose_name_is_taken() -> Checks:
    scene = Scene()
    must("kubectl", "create", "-f-", stdin=scene.crd.read_text().replace("widgets", "cogs"))
    scene.kubectl("wait", "--for=condition=Established", "crd", f"cogs.{scene.group}")
    yield scene.expect(UNMET, "crd-name-taken")

    scene.kubectl("create", "-f", scene.crd)
    scene.kubectl("wait", "--for=condition=NamesAccepted=False", "crd", f"widgets.{scene.group}")
    messages = [found["message"] for found in scene.findings("--by-hand")]
    yield "a CRD that is not established", any("PresentNotAvailable" in message for message in messages)


def what_the_deployment_meets() -> Checks:
    scene = Scene()
    scene.add_to_pod("priorityClassName: urgent")
    scene.add_to_pod("runtimeClassName: sandbox")
    yield scene.expect("InstallWaiting", "class-missing", "class-missing")

    pod = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    scene.create(
        scene.manifest("Deployment", "widget-operator", spec={"selector": {"matchLabels": {"a": "b"}}, "template": pod})
    )
    yield scene.expect("InstallComponentFailed", "selector-changed", "class-missing", "class-missing")


def pod_spec(context_change: Json, pod_change: Json) -> Json:
    """A pod that the level `restricted` admits, but for the changes."""
    context: Json = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "seccompProfile": {"type": "RuntimeDefault"},
        "capabilities": {"drop": ["ALL"]},
    }
    container = {"name": "c", "image": "i", "securityContext": context | context_change}
    return {"containers": [container], **pod_change}


def pods_to_judge() -> list[Json]:
    context_changes: list[Json] = [
        {},
        {"runAsUser": 0},
        {"runAsNonRoot": None},
        {"seccompProfile": {"type": "Unconfined"}},
        {"capabilities": {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}},
        {"capabilities": {"drop": ["ALL"], "add": ["CHOWN"]}},
        {"capabilities": {"drop": ["ALL"], "add": ["NET_RAW"]}},
        {"seLinuxOptions": {"user": "root"}},
        {"allowPrivilegeEscalation": None, "privileged": True},
    ]
    pod_changes: list[Json] = [
        {"hostPID": True},
        {"securityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "1"}]}},
        {"volumes": [{"name": "v", "hostPath": {"path": "/"}}]},
        {"volumes": [{"name": "v", "nfs": {"server": "a", "path": "/"}}]},
        {"volumes": [{"name": "v", "emptyDir": {}}]},
    ]
    return [pod_spec(change, {}) for change in context_changes] + [pod_spec({}, change) for change in pod_changes]


def pod_security_agrees_with_the_server() -> Checks:
    for level in ("baseline", "restricted"):
        scene = Scene(labels={"pod-security.kubernetes.io/enforce": level})
        url = f"/api/v1/namespaces/{scene.name}/pods?dryRun=All"
        before_pod = scene.csv.read_text().split("serviceAccountName: widget-operator\n                containers:")[0]

        for spec in pods_to_judge():
            scene.csv.write_text(before_pod + json.dumps(spec) + "\n")
            is_found = any(found["rule"] == "cluster/pod-security" for found in scene.findings())

            pod = json.dumps(scene.manifest("Pod", "p", spec=spec))
            answer = run("kubectl", "create", "--raw", url, "-f-", stdin=pod)
            agrees = "violates PodSecurity" in answer.stderr if is_found else answer.returncode == 0
            yield f"{level} {spec}: {answer.stderr}", agrees


def the_footprint_is_what_is_there() -> Checks:
    scene = Scene()
    role = scene.manifest("ClusterRole", f"{scene.name}:it's shipped")
    scene.csv.with_name("role.json").write_text(json.dumps(role))
    scene.create_crd()
    scene.kubectl("create", "-f", scene.csv)
    owned = {"labels": {"olm.owner": CSV, "olm.owner.namespace": scene.name}}
    copied = {"labels": {"olm.owner": CSV, "olm.owner.namespace": "default", "olm.copiedFrom": scene.name}}
    scene.edit(scene.csv, "clusterPermissions:", "permissions:")
    scene.edit(scene.csv, "SingleNamespace, supported: false", "SingleNamespace, supported: true")
    must("kubectl", "create", "-n", "default", "-f-", stdin=json.dumps(scene.manifest("Role", "copied", copied)))
    scene.subscribe()
    held = scene.manifest("Widget", "held", {"finalizers": ["acme.example/drain"]})
    scene.create(
        role,
        scene.manifest("ClusterRole", f"{scene.name}-made", owned),
        held,
    )

    report = scene.ask("footprint")
    found = {item["name"]: (item["removed_with"], item["finalizers"]) for item in report["objects"]}
    expected: dict[str, tuple[str, list[str]]] = {
        "mine": ("subscription", []),
        CSV: ("csv", []),
        "copied": ("csv", []),
        f"{scene.name}-made": ("csv", []),
        f"widgets.{scene.group}": ("crd", []),
        "held": ("crd", ["acme.example/drain"]),
        "g0": ("nothing", []),
        role["metadata"]["name"]: ("nothing", []),
    }
    yield f"the objects {found}", found == expected
    yield "the finalizer is named", "hang" in report["cautions"][0]

    mistyped = scene.ask("footprint", namespace="mistyped")
    yield "a mistyped namespace is named", "no namespace mistyped" in mistyped["cautions"][0]

    scene.edit(scene.csv, f"name: {CSV}", "name: widget-operator.v9.0.0")
    other = scene.ask("footprint")
    yield "another version gets no commands", not other["commands"] and CSV in other["cautions"][0]
    scene.edit(scene.csv, "name: widget-operator.v9.0.0", f"name: {CSV}")

    neighbour = Scene()
    neighbour.kubectl("create", "-f", scene.csv)
    yield "shared CRDs are spared", not any(command["destroys_data"] for command in scene.ask("footprint")["commands"])
    neighbour.kubectl("delete", "csv", CSV)

    scene.kubectl("patch", f"widgets.{scene.group}", "held", "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    for command in report["commands"]:
        must("sh", "-c", command["command"].replace(f" --kubeconfig={scene.reader}", ""))
    left = [item["name"] for item in scene.ask("footprint")["objects"]]
    yield f"only the group is left, and what OLM removes: {left}", left == [f"{scene.name}-made", "copied", "g0"]


def a_user_with_no_rights(cluster: Cluster) -> Checks:
    scene = Scene(groups=0)
    scene.reader = cluster.kubeconfig("nobody", {"token": f"{cluster.token}nobody"})
    report = scene.ask("preflight", "--by-hand")

    result = report["bundles"][0]
    yield f"nothing is missing: {report}", {found["rule"] for found in result["findings"]} == {"cluster/unknown"}
    yield "the phase is unknown", result["prediction"]["phase"] == "Unknown" and len(result["not_run"]) > 10
    yield "no object is said to be there", all(item["unknown"] for item in scene.ask("footprint")["objects"])


def on_a_cluster() -> Checks:
    with api_server() as cluster:
        Scene.reader = cluster.kubeconfig("reader", {"token": f"{cluster.token}reader"})

        yield from olm_itself()
        yield from operator_groups()
        yield from other_csvs()
        yield from requirements_are_told_at_once()
        yield from by_hand_and_a_stale_status()
        yield from a_kind_that_is_not_served()
        yield from a_crd_that_is_there_already()
        yield from a_crd_whose_name_is_taken()
        yield from what_the_deployment_meets()
        yield from pod_security_agrees_with_the_server()
        yield from the_footprint_is_what_is_there()
        yield from stuck_installs_are_explained(cluster)
        yield from a_user_with_no_rights(cluster)
        yield from every_kind_of_login_works(cluster)
        yield from many_objects_fit_in_memory(cluster)

        verbs = [json.loads(line)["verb"] for line in (cluster.directory / "audit.log").read_text().splitlines()]
        print(f"The audit log has {len(verbs)} requests.")
        yield f"only reads: {set(verbs)}", set(verbs) == {"get", "list"} and len(verbs) > 500


if __name__ == "__main__":
    sys.exit(score(on_a_cluster, faults_are_no_crash))
