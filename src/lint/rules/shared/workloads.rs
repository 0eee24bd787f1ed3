//! Checks on the parts that pods, services, webhooks and roles have in common.
