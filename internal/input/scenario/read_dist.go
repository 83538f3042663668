package scenario

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gridrig/gridrig/internal/base/units"
)

// shape is the key that a law takes beside its mean.
type shape struct {
	law         Law
	key         string
	def, lo, hi float64
}

var shapes = []shape{
	{Uniform, "deviation", 0.5, 0, 1},
	{Lognormal, "sigma", 1, 0, 5},
	{Pareto, "alpha", 2.5, 1.01, 1000},
	{Weibull, "shape", 0.5, 0.1, 100},
	{BoundedPareto, "alpha", 1.5, 0.1, 1000},
	{Hyperexponential, "cv", 2, 1, 1000},
}

var (
	shapeKeys = []string{"deviation", "sigma", "alpha", "shape", "cv", "min", "max"}
	distKeys  = slices.Concat([]string{"dist", "mean"}, shapeKeys, []string{"values"})
)

// lawsWith names the laws that take one of the shapeKeys.
func lawsWith(key string) (laws []string) {
	for _, s := range shapes {
		if s.key == key || s.law == BoundedPareto && (key == "min" || key == "max") {
			laws = append(laws, string(s.law))
		}
	}
	return laws
}

// takes reports whether law, which may be nil, names a law that takes the key.
func takes(law *value, key string) bool { return slices.ContainsFunc(lawsWith(key), law.is) }

// dist reads one number, a law with its mean and shape, or a list. What own
// leaves out comes from shared. Either may be nil.
func (r *reader) dist(own, shared *value, u unit) Dist {
	if own == nil {
		own, shared = shared, nil
	}
	if own == nil {
		return Dist{}
	}
	if shared != nil && shared.kind != scalar {
		r.section(shared, distKeys...)
	}
	if own.kind == scalar {
		return Dist{Law: Constant, Mean: u.read(r, own, single)}
	}
	r.section(own, distKeys...)

	if values := own.get("values"); values != nil {
		r.refuse(own, values, "`values` lists each one, so this would have no effect", distKeys[:len(distKeys)-1]...)
		d := Dist{Law: Listed, Values: r.listed(values, u)}
		d.Mean = floats.Sum(d.Values) / float64(max(len(d.Values), 1))
		return d
	}

	d := Dist{Law: Exponential}
	get := func(key string) *value { return cmp.Or(own.get(key), shared.get(key)) }
	mean, law := get("mean"), get("dist")
	if shared != nil && shared.kind == scalar {
		d.Law, mean = Constant, cmp.Or(mean, shared)
	}
	d.Law = choose(r, law, d.Law, Exponential, Constant, Uniform, Lognormal, Pareto, Weibull, BoundedPareto, Hyperexponential)
	bounded := d.Law == BoundedPareto && get("min") != nil
	if mean == nil && !bounded && u.example != "" {
		r.need(own, "mean", "give the mean "+u.example)
	}
	if d.Law == Constant {
		d.Mean = u.read(r, mean, single)
	} else {
		d.Mean = u.read(r, mean, average)
	}
	if law != nil && law.invalid {
		return d
	}
	for _, key := range shapeKeys {
		if laws := lawsWith(key); !slices.Contains(laws, string(d.Law)) {
			r.unused(own.get(key), law, "this shapes `dist: "+laws[0]+"`, and the distribution here is "+string(d.Law))
		}
	}
	if i := slices.IndexFunc(shapes, func(s shape) bool { return s.law == d.Law }); i >= 0 {
		s, v := shapes[i], get(shapes[i].key)
		if s.law == Uniform && v != nil {
			if x, ok := units.ParseNumber(v.text); !ok || x < 0 || x >= 1 {
				r.want(v, "a share of the mean from 0 to below 1, such as 0.1 for 10% either way")
			}
		}
		d.Shape = r.number(v, s.def, s.lo, s.hi)
	}
	if d.Law == BoundedPareto {
		r.bounds(&d, own, cmp.Or(r.oneOf(own, "mean", "min"), r.oneOf(shared, "mean", "min")), get("max"), u)
	}
	return d
}

// bounds completes a bounded Pareto law. Its least value and its mean each follow from the other.
func (r *reader) bounds(d *Dist, own, lower, upper *value, u unit) {
	if upper == nil {
		r.need(own, "max", "give the greatest value, and either the `mean` or the `min`")
		return
	}
	d.Max = u.read(r, upper, listed)
	fromMin := lower != nil && lower.key == "min"
	if fromMin {
		d.Mean = u.read(r, lower, average)
	}
	if !(d.Mean > 0 && d.Mean*1.000001 < d.Max) {
		r.want(upper, "more than the mean or the min, which must be above 0")
		return
	}
	if fromMin && u.example != "" {
		d.Mean = boundedMean(d.Shape, d.Mean, d.Max)
		// The mean is what gets written, so it must be one that reads back.
		u.read(r, &value{kind: scalar, text: u.format(d.Mean), key: "mean", parent: own, line: lower.line, set: lower.set}, average)
	} else if fromMin {
		r.fail(lower, "the rate fixes the mean gap, and with it the least; give only `max`, in mean gaps")
	}
	d.Min = bisect(d.Mean*1e-280, d.Mean, func(least float64) bool { return boundedMean(d.Shape, least, d.Max) >= d.Mean })
}

func (r *reader) listed(v *value, u unit) []float64 {
	if values, ok := r.lists[v]; ok {
		if r.values += len(values); r.values > maxValues {
			r.fail(v, "a scenario may hold %d values, and this list counts once for each user who inherits it", maxValues)
		}
		return values
	}
	var values []float64
	for _, e := range r.entries(v, "numbers, as in [10, 12.5, 8]") {
		values = append(values, u.read(r, e, listed))
	}
	if len(values) == 0 {
		r.fail(v, "the list needs at least one value")
	}
	r.lists[v] = slices.Clip(values)
	return values
}

// writeDist leaves out the mean where the unit has none.
func writeDist(d Dist, u unit) *yamlNode {
	switch d.Law {
	case Constant:
		return word(u.format(d.Mean))
	case Listed:
		values := row()
		for _, x := range d.Values {
			values.push(word(u.format(x)))
		}
		return flow().add("values", values)
	}
	o := flow().word("dist", string(d.Law))
	if u.example != "" {
		o.word("mean", u.format(d.Mean))
	}
	if i := slices.IndexFunc(shapes, func(s shape) bool { return s.law == d.Law }); i >= 0 {
		o.number(shapes[i].key, d.Shape)
	}
	if d.Law == BoundedPareto {
		o.word("max", u.format(d.Max))
	}
	return o
}
