"""Scenes of preflight.py in which an install or an upgrade is stuck. The statuses are written as OLM writes them."""

import json
import os

from checks import Checks, bundle, must, run
from scenes import CSV, DONE, PREVIOUS, UNMET, Json, Scene
from servers import Cluster

RBAC = "rbac.authorization.k8s.io"


def binding(scene: Scene, role: str) -> Json:
    return scene.manifest("RoleBinding", "shipped", roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": role})


def csv_names(scene: Scene) -> list[str]:
    return scene.kubectl("get", "csv", "-o", "jsonpath={.items[*].metadata.name}").split()


def fail_the_upgrade(scene: Scene) -> None:
    spec = {"clusterServiceVersionNames": [CSV], "approval": "Automatic", "approved": True}
    scene.create(scene.manifest("InstallPlan", "install-a", spec=spec))
    scene.kubectl("create", "-f", scene.csv)

    refusal = {"type": "Installed", "status": "False", "message": "cannot change roleRef"}
    scene.set_status("installplan", "install-a", phase="Failed", catalogSources=[], conditions=[refusal])
    scene.set_status("subscription", "mine", installedCSV=CSV, installPlanRef={"name": "install-a"})
    scene.set_status("csv", PREVIOUS, phase="Replacing")
    scene.set_status("csv", CSV, phase="Pending", reason=UNMET)


def a_failed_upgrade(cluster: Cluster) -> Checks:
    scene = Scene()
    scene.create_other_csv(PREVIOUS)
    scene.subscribe(installedCSV=PREVIOUS)
    scene.create(binding(scene, "view"))
    scene.ship(binding(scene, "edit"))
    yield scene.expect(UNMET, "immutable-field-changed")

    scene.create_crd()
    fail_the_upgrade(scene)
    yield scene.expect(UNMET, "install-plan-failed", "immutable-field-changed")
    yield "the plan's cause is named", any("cannot change roleRef" in found["message"] for found in scene.findings())

    yield from only_what_is_known_is_deleted(scene, cluster)
    yield from the_older_csv_goes_first(scene)


def only_what_is_known_is_deleted(scene: Scene, cluster: Cluster) -> Checks:
    nobody = cluster.kubeconfig("nobody", {"token": f"{cluster.token}nobody"})
    footprint = ["footprint", scene.name, "-n", scene.name, "-o", "json", "--kubeconfig", nobody]
    yield "CSVs that cannot be read give no commands", not json.loads(bundle(*footprint).stdout)["commands"]

    reads = {"apiGroups": ["operators.coreos.com"], "resources": ["clusterserviceversions"], "verbs": ["list"]}
    role = {"apiGroup": RBAC, "kind": "Role", "name": "reads"}
    scene.create(
        scene.manifest("Role", "reads", rules=[reads]),
        scene.manifest("RoleBinding", "reads", roleRef=role, subjects=[{"kind": "User", "name": "nobody"}]),
    )
    commands = json.loads(bundle(*footprint).stdout)["commands"]
    yield "unknown users spare the CRDs", bool(commands) and not any(step["destroys_data"] for step in commands)


def the_older_csv_goes_first(scene: Scene) -> Checks:
    os.environ["NAMESPACE"] = scene.name
    unseen = command_for_csvs(json.loads(bundle("footprint", scene.name, "-o", "json").stdout))
    refused = run("sh", "-c", unseen)
    yield f"with no -n, the newer CSV is kept: {refused}", refused.returncode == 1 and len(csv_names(scene)) == 2

    report = scene.ask("footprint")
    listed = [item["name"] for item in report["objects"] if item["kind"] == "ClusterServiceVersion"]
    yield f"both CSVs are listed: {listed}", listed == [PREVIOUS, CSV]

    # As the reader, who is audited, the command would count as a write of the program's.
    in_order = command_for_csvs(report).replace(f" --kubeconfig={scene.reader}", "")
    deleted = [line.split('"')[1] for line in must("sh", "-c", in_order).splitlines()]
    yield f"the older CSV is deleted first: {deleted}", deleted == [PREVIOUS, CSV]

    scene.kubectl("create", "-f", scene.csv)
    must("sh", "-c", unseen)
    yield "with no -n, a CSV by itself is deleted", not csv_names(scene)
    yield "and may be gone already", run("sh", "-c", unseen).returncode == 0


def command_for_csvs(footprint: Json) -> str:
    (command,) = (step["command"] for step in footprint["commands"] if "clusterserviceversion" in step["command"])
    return str(command)


def subscriptions_that_get_no_plan() -> Checks:
    scene = Scene()
    scene.create_other_csv(PREVIOUS)
    unresolved = {"type": "ResolutionFailed", "status": "True", "reason": "ConstraintsNotSatisfiable", "message": "No"}
    scene.subscribe(conditions=[unresolved])
    yield scene.expect(None, "csv-unsubscribed")
    scene.fix()

    scene.subscribe(conditions=[unresolved])
    yield scene.expect(None, "subscription-stuck")

    spec = {"clusterServiceVersionNames": [CSV], "approval": "Manual", "approved": False}
    scene.create(scene.manifest("InstallPlan", "install-a", spec=spec))
    scene.set_status("installplan", "install-a", phase="RequiresApproval", catalogSources=[])
    scene.set_status("subscription", "mine", conditions=None, currentCSV=CSV, installPlanRef={"name": "install-a"})
    yield scene.expect(DONE, "install-plan-waiting")
    scene.fix()
    yield scene.expect(DONE)


def csvs_that_do_not_go_on() -> Checks:
    scene = Scene()
    scene.create_other_csv(PREVIOUS)
    scene.subscribe(installedCSV=PREVIOUS)
    scene.set_status("csv", PREVIOUS, phase="Failed")
    yield scene.expect(None, "predecessor-unready")

    scene.kubectl("create", "-f", scene.csv)
    scene.set_status("csv", CSV, phase="Installing", reason="InstallWaiting")
    spec = {"containers": [{"name": "c", "image": "i"}]}
    scene.create(scene.manifest("Pod", "p", {"labels": {"app": "widget-operator"}}, spec=spec))
    scene.set_status("pod", "p", conditions=[{"type": "PodScheduled", "status": "False", "message": "Too large"}])
    yield "the pod's trouble is named", any("no node: Too large" in found["message"] for found in scene.findings())

    scene.kubectl("delete", "csv", PREVIOUS)
    scene.set_status("csv", CSV, phase="Replacing", reason="BeingReplaced")
    yield scene.expect("BeingReplaced", "csv-stranded")


def what_is_not_checked_is_not_promised() -> Checks:
    scene = Scene()
    scene.ship(scene.manifest("ConfigMap", "placed", {"namespace": "other"}))
    yield scene.expect(DONE, "object/namespace-set")

    dependency = {"type": "olm.package", "value": {"packageName": "gears", "version": ">=1.0.0"}}
    (scene.csv.parents[1] / "metadata/dependencies.yaml").write_text(json.dumps({"dependencies": [dependency]}))
    scene.create(scene.manifest("ResourceQuota", "team", spec={"hard": {"pods": "5"}}))
    yield scene.expect(None, "object/namespace-set", "dependency-unknown", "limits-unchecked")

    scene = Scene()
    scene.edit(scene.csv, "    capabilities:", f"    olm.operatorNamespace: {scene.name}\n    capabilities:")
    yield scene.expect(DONE)
    scene.edit(scene.csv, f"operatorNamespace: {scene.name}", "operatorNamespace: other")
    yield scene.expect(None, "operator-namespace-mismatch")


def changes_to_judge() -> list[tuple[str, Json, Json]]:
    """A kind, what the cluster has, and what the bundle ships."""
    ports = [{"port": 80}]
    frozen = {"immutable": True, "data": {"a": "Yg=="}}
    return [
        ("ConfigMap", frozen, frozen),
        ("ConfigMap", frozen, frozen | {"data": {"a": "c"}}),
        ("ConfigMap", {"data": {"a": "b"}}, frozen),
        ("Secret", frozen, {"immutable": True, "stringData": {"a": "b"}}),
        ("Secret", frozen, {"immutable": True, "stringData": {"a": "c"}}),
        ("Secret", {"type": "Opaque"}, {}),
        ("Secret", {}, {"type": "acme.example/token"}),
        ("Service", {"spec": {"ports": ports}}, {"spec": {"ports": [{"port": 81}]}}),
        ("Service", {"spec": {"ports": ports}}, {"spec": {"ports": ports, "clusterIP": "None"}}),
        ("PriorityClass", {"value": 1}, {"value": 1, "description": "New"}),
        ("PriorityClass", {"value": 1}, {"value": 2}),
    ]


def immutable_fields_agree_with_the_server() -> Checks:
    scene = Scene()
    stored = []
    files = {}
    for number, (kind, old, new) in enumerate(changes_to_judge()):
        name = f"{scene.name}-{number}"
        stored.append(scene.manifest(kind, name, **old))
        files[name] = scene.ship(scene.manifest(kind, name, **new))
    scene.create(*stored)

    findings = scene.findings()
    found = {finding["file"] for finding in findings if finding["rule"] == "cluster/immutable-field-changed"}
    flags = [f"--filename={file}" for file in files.values()]
    refusals = run("kubectl", "replace", "-n", scene.name, "--dry-run=server", "--validate=false", *flags).stderr
    for name, file in files.items():
        is_found = f"manifests/{file.name}" in found
        yield f"{name}: {found} {refusals}", is_found == (f'"{name}" is invalid' in refusals)
    yield "some changes are refused", len(found) == 5


def a_name_that_another_operator_has() -> Checks:
    scene = Scene()
    rules = [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]
    role = scene.manifest("ClusterRole", scene.name, rules=rules)
    scene.ship(role)
    scene.create(role)
    yield scene.expect(DONE)

    scene.kubectl("label", "clusterrole", scene.name, "olm.owner=gears.v1.0.0")
    yield scene.expect(DONE, "object-taken")


def secrets_that_the_deployment_meets() -> Checks:
    scene = Scene()
    scene.edit(scene.csv, "ports:\n", f"envFrom: [{{secretRef: {{name: token}}}}]\n{' ' * 20}ports:\n")
    yield scene.expect(None, "pod-reference-missing")

    webhook = "type: ValidatingAdmissionWebhook, generateName: a.acme.example, deploymentName: widget-operator"
    scene.add_to_spec(f"webhookdefinitions: [{{{webhook}, sideEffects: None, admissionReviewVersions: [v1]}}]")
    name = "widget-operator-service-cert"
    scene.create(scene.manifest("Secret", "token"), scene.manifest("Secret", name))
    yield scene.expect("InstallComponentFailed", "object-in-the-way")

    scene.kubectl("delete", "secret", name)
    scene.create(scene.manifest("Secret", name, type="kubernetes.io/tls", data={"tls.crt": "", "tls.key": ""}))
    yield scene.expect(DONE)


def stuck_installs_are_explained(cluster: Cluster) -> Checks:
    yield from a_failed_upgrade(cluster)
    yield from subscriptions_that_get_no_plan()
    yield from csvs_that_do_not_go_on()
    yield from what_is_not_checked_is_not_promised()
    yield from immutable_fields_agree_with_the_server()
    yield from a_name_that_another_operator_has()
    yield from secrets_that_the_deployment_meets()
