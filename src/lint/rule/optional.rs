//! The optional validators: operator-sdk's, and three of our own. Each is a name for some rules.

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

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::HubV2 => "operatorhubv2",
            Self::Capabilities => "capabilities",
            Self::Categories => "categories",
            Self::Hub => "operatorhub",
            Self::Community => "community",
            Self::DeprecatedApis => "alpha-deprecated-apis",
            Self::GoodPractices => "good-practices",
            Self::Multiarch => "multiarch",
            Self::Images => "images",
            Self::Disconnected => "disconnected",
            Self::UpgradeGraph => "upgrade-graph",
        }
    }

    /// What it checks.
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::HubV2 => "What OperatorHub needs of a CSV, and removed APIs",
            Self::Capabilities => "The capability level",
            Self::Categories => "The OperatorHub categories",
            Self::Hub => "The three above in one (deprecated)",
            Self::Community => {
                "OpenShift limits for bundles with APIs removed in 1.22 (deprecated)"
            }
            Self::DeprecatedApis => "APIs that Kubernetes has removed",
            Self::GoodPractices => "Resource requests, descriptions, names and rights",
            Self::Multiarch => "The platforms of the operator's images",
            Self::Images => "That the images exist, and their platforms (as --check-images)",
            Self::Disconnected => "What a cluster with no internet needs of image names",
            Self::UpgradeGraph => "The edges between the versions of each package in the run",
        }
    }

    /// Whether operator-sdk lacks it.
    pub(crate) fn is_ours(self) -> bool {
        matches!(self, Self::Images | Self::Disconnected | Self::UpgradeGraph)
    }

    /// The keys and values that a selector is matched against.
    pub(crate) fn labels(self) -> Vec<(&'static str, &'static str)> {
        let mut labels = vec![("name", self.name())];
        if self.is_in_framework_suite() {
            labels.push(("suite", "operatorframework"));
        }
        labels
    }

    fn is_in_framework_suite(self) -> bool {
        matches!(
            self,
            Self::HubV2
                | Self::Capabilities
                | Self::Categories
                | Self::DeprecatedApis
                | Self::GoodPractices
        )
    }
}
