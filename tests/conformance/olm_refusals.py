"""Finds refusals in what OLM and the controllers report. They report in prose, so this goes by their words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from olm_api import Json, conditions_of, name_of

# How many seconds a complaint must last before it counts as a refusal.
AT_ONCE = 0
AFTER_RETRIES = 8
AFTER_A_STALL = 25

# These come from races and from the rig, whatever the bundle.
PASSING = re.compile(
    "the object has been modified|being terminated|is terminating|failed calling webhook|connection refused"
    "|deadline exceeded|code = Unavailable|currently unable to handle|storage is \\(re\\)initializing"
    '|serviceaccount "default" not found|exists and is not referenced by a subscription|conversionWebhook not ready'
)
# No retry changes these.
FINAL = re.compile(
    " is invalid: |cannot unmarshal|cannot be handled as|error validating existing CRs|risk of data loss"
)
FROM_API_SERVER = re.compile(
    " is invalid: | is forbidden: |cannot be handled as|api-server resource not found|could not find the requested"
    "|[Rr]equest entity too large|request is too large"
)
# What OLM logs and puts in no status.
ONLY_LOGGED = re.compile(
    "bundle unpacking failed with an error: (?!.*(already exists|not found))|skipping copied csv transition"
    "|Unable to retrieve operator information|error updating InstallPlan status: .*(too large|is invalid)"
)
# The reasons of a failed CSV that depend only on what it says.
FINAL_REASONS = {"InvalidInstallModes", "InvalidWebhookDescription", "UnsupportedOperatorGroup"}


class Rejected(Exception):
    def __init__(self, by: str, evidence: str) -> None:
        super().__init__(evidence)
        self.by = by


class Complaint(NamedTuple):
    # What complains, and of what. It stays the same while the message changes, as a pod's name does.
    source: str
    message: str
    patience: int = AFTER_RETRIES

    def is_passing(self) -> bool:
        return bool(PASSING.search(self.message))

    def stands_after(self, seconds: float) -> bool:
        return seconds >= self.patience or bool(FINAL.search(self.message))

    def rejection(self) -> Rejected:
        by = "api-server" if FROM_API_SERVER.search(self.message) else "olm"
        return Rejected(by, f"{self.source}: {self.message}")


def in_log(lines: list[str], namespace: str) -> Iterator[Complaint]:
    for line in lines:
        if namespace in line and ONLY_LOGGED.search(line):
            yield Complaint("OLM's log", line)


def of_subscription(subscription: Json, wanted: str) -> Iterator[Complaint]:
    for condition in conditions_of(subscription):
        if condition["type"] in ("ResolutionFailed", "BundleUnpackFailed") and condition["status"] == "True":
            yield Complaint(f"Subscription {condition['type']}", condition.get("message", ""))

    status = subscription.get("status", {})
    is_unpacking = any(condition["type"] == "BundleUnpacking" for condition in conditions_of(subscription))
    if status.get("state") == "AtLatestKnown" and status.get("currentCSV") != wanted and not is_unpacking:
        yield Complaint("Subscription AtLatestKnown", f"it stays at {status.get('currentCSV')}", AFTER_A_STALL)


def of_plan(plan: Json) -> Iterator[Complaint]:
    status = plan.get("status", {})
    if status.get("message"):
        yield Complaint("InstallPlan", status["message"])


def of_deployment(deployment: Json) -> Iterator[Complaint]:
    for condition in conditions_of(deployment):
        source = f"Deployment {name_of(deployment)} {condition.get('reason')}"
        if condition["type"] == "ReplicaFailure" or condition.get("reason") == "ReplicaSetCreateError":
            yield Complaint(source, condition["message"])


def of_csv(csv: Json, deployments: list[Json]) -> Iterator[Complaint]:
    status = csv.get("status", {})
    if status.get("phase") == "Succeeded":
        return

    # OLM tries a failed CSV again at once, so the failure is seldom its present phase.
    history = conditions_of(csv)
    failures = [
        step for step in history if step.get("phase") == "Failed" or "install failed" in step.get("message", "")
    ]
    if failures and (len(failures) > 1 or failures[0] in history[-3:]):
        reason = failures[-1].get("reason")
        patience = AT_ONCE if reason in FINAL_REASONS else AFTER_RETRIES
        yield Complaint(f"CSV {reason}", failures[-1].get("message", ""), patience)

    installs = [step for step in history if step.get("phase") == "InstallReady"]
    if len(installs) > 5 and not failures:
        messages = dict.fromkeys(step.get("message", "") for step in history[-4:])
        yield Complaint("CSV installs again and again", "; ".join(messages))

    message = status.get("message", "")
    if status.get("reason") == "RequirementsNotMet":
        unmet = [item for item in status.get("requirementStatus", []) if item["status"] != "Present"]
        details = [f"{item['kind']} {item['name']} is {item['status']} ({item['message']})" for item in unmet]
        yield Complaint("CSV RequirementsNotMet", "; ".join(details), AFTER_A_STALL)
    elif message in ("apiServices not installed", "webhooks not installed"):
        yield Complaint(f"CSV {message}", message, AFTER_A_STALL)
    elif status.get("reason") == "InstallWaiting":
        # Any other wait for a deployment may be the rig's slowness.
        for deployment in deployments:
            if deployment["spec"].get("paused"):
                yield Complaint("CSV waits for a paused deployment", message)
            if deployment["spec"]["template"]["spec"].get("schedulingGates"):
                yield Complaint("CSV waits for pods with scheduling gates", message)
