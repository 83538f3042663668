package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Interval is an estimate of a mean.
type Interval struct {
	Mean float64 // NaN with no values
	Half float64 // half the width of its 95% confidence interval; NaN when there is none
}

// Covers reports whether x lies in the interval. It is false if Half is NaN.
func (i Interval) Covers(x float64) bool { return math.Abs(x-i.Mean) <= i.Half }

// Finding says whether a difference is clearly below 0 or above it, in the words given.
func (i Interval) Finding(below, above string) string {
	switch {
	case math.IsNaN(i.Half):
		return "no interval"
	case i.Mean == 0 && i.Half == 0:
		return "the same"
	case i.Covers(0):
		return "no clear difference"
	case i.Mean < 0:
		return below
	}
	return above
}

// Replications is Student's t interval for independent values, such as the
// means of runs with different seeds. It takes two values to have a width.
func Replications(values []float64) Interval {
	switch len(values) {
	case 0:
		return Interval{math.NaN(), math.NaN()}
	case 1:
		return Interval{values[0], math.NaN()}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	if deviation <= 1e-13*math.Abs(mean) { // the values are the same but for rounding
		deviation = 0
	}
	student := distuv.StudentsT{Sigma: 1, Nu: float64(len(values) - 1)}.Quantile(0.975)
	return Interval{mean, student * deviation / math.Sqrt(float64(len(values)))}
}

// Paired is the interval for the mean of a[i] - b[i], where each pair shares a
// seed and the pairs are independent. The slices have one length.
func Paired(a, b []float64) Interval {
	return Replications(floats.SubTo(make([]float64, len(a)), a, b))
}
