// Package rpmrule holds what rpm.Fit and those who plan a fit must agree on.
package rpmrule

import (
	"context"
	"fmt"
	"math"

	"github.com/somrpm/somrpm/internal/budget"
)

// RoundRigidity returns the rigidity that a fit uses: p to 12 decimals, so that 0.1 + 0.2 is 0.3.
func RoundRigidity(p float64) float64 {
	const scale = 1e12
	return math.Round(p*scale)/scale + 0 // the sum turns −0 into 0
}

// CheckMemory returns the *limits.MemoryError that a fit of n vectors would give, if any.
// memory is that of its options.
func CheckMemory(ctx context.Context, n int, memory int64) error {
	const bytesPerPair = 12
	ctx = budget.ForCall(ctx, 0, memory)
	return budget.Require(ctx, fmt.Sprintf("an RPM of %d neurons", n), bytesPerPair*int64(n)*int64(n))
}
