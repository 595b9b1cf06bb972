// Package explore holds the one name that the released signature of report.Campaign.Explore needs.
package explore

import "github.com/squall/squall/properties/internal/campaign"

// Campaign is a [campaign.Campaign].
type Campaign campaign.Campaign
