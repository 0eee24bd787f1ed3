//! The optional validators: operator-sdk's, and three of our own. Here they are only names for groups of rules.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Optional {
    HubV2,
    Capabilities,
    Categories,
    Hub,
    Community,
    DeprecatedApis,
    GoodPractices,
    Multiarch,
    Images,
    Disconnected,
    UpgradeGraph,
}

impl Optional {
    /// In the order in which operator-sdk lists them.
    pub(crate) const ALL: [Self; 11] = [
        Self::HubV2,
        Self::Capabilities,
        Self::Categories,
        Self::Hub,
        Self::Community,
        Self::DeprecatedApis,
        Self::GoodPractices,
        Self::Multiarch,
        Self::Images,
        Self::Disconnected,
        Self::UpgradeGraph,
    ];

    /// The name, whether it is in the suite `operatorframework`, and what it checks.
    const fn definition(self) -> (&'static str, bool, &'static str) {
        match self {
            Self::HubV2 => (
                "operatorhubv2",
                true,
                "What OperatorHub needs of a CSV, and removed APIs",
            ),
            Self::Capabilities => ("capabilities", true, "The capability level"),
            Self::Categories => ("categories", true, "The OperatorHub categories"),
            Self::Hub => ("operatorhub", false, "The three above in one (deprecated)"),
            Self::Community => (
                "community",
                false,
                "Version caps for bundles with APIs removed in 1.22 (deprecated)",
            ),
            Self::DeprecatedApis => (
                "alpha-deprecated-apis",
                true,
                "APIs that Kubernetes has removed",
            ),
            Self::GoodPractices => (
                "good-practices",
                true,
                "Resource requests, descriptions, names and rights",
            ),
            Self::Multiarch => ("multiarch", false, "The platforms of the operator's images"),
            Self::Images => (
                "images",
                false,
                "That the images exist, and their platforms (as --check-images)",
            ),
            Self::Disconnected => (
                "disconnected",
                false,
                "What a cluster with no internet needs of image names",
            ),
            Self::UpgradeGraph => (
                "upgrade-graph",
                false,
                "The edges between the versions of each package in the run",
            ),
        }
    }

    pub(crate) fn is_ours(self) -> bool {
        matches!(self, Self::Images | Self::Disconnected | Self::UpgradeGraph)
    }

    pub(crate) fn name(self) -> &'static str {
        self.definition().0
    }

    pub(crate) fn description(self) -> &'static str {
        self.definition().2
    }

    pub(crate) fn labels(self) -> Vec<(&'static str, &'static str)> {
        [("name", self.name())]
            .into_iter()
            .chain(
                self.definition()
                    .1
                    .then_some(("suite", "operatorframework")),
            )
            .collect()
    }
}
