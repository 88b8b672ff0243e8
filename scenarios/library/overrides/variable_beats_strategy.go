//go:build ignore

package ray

import (
	"context"
	"os"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
)

// A draft of upgradeStrategy: ENABLE_ZERO_DOWNTIME has the last word, and saying nothing means "off".
func isZeroDowntimeUpgradeEnabled(ctx context.Context, strategy *rayv1.RayServiceUpgradeStrategy) bool {
	if os.Getenv(ENABLE_ZERO_DOWNTIME) != "" {
		return isZeroDowntimeUpgradeEnabledOriginal(ctx, nil)
	}
	return strategy != nil && strategy.Type != nil && *strategy.Type == "NewCluster"
}
