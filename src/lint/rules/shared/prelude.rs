//! What nearly every file of rules imports: the types, the words for examples, and the checks on
//! single fields.

pub(crate) use super::fields::{
    check_bounds, check_choice, check_given, check_name, check_optional_choice,
    check_optional_name, check_port_name, check_required_bounds, check_set,
};
pub(crate) use crate::base::duplicates::{Duplicate, duplicates};
pub(crate) use crate::base::wording::{closest, list, quote};
pub(crate) use crate::kube::containers_of;
pub(crate) use crate::kube::names::Form;
pub(crate) use crate::lint::fix::{Fix, Safety};
pub(crate) use crate::lint::rule::example::*;
pub(crate) use crate::lint::rule::{Check, Context, ForV1, Optional, Rule, When};
pub(crate) use crate::olm::bundle::{Bundle, Crd, Csv, Manifest};
pub(crate) use crate::olm::install::prediction::Fate;
pub(crate) use crate::olm::install::v1::{Extension, RefusalKind};
pub(crate) use crate::yaml::Node;
