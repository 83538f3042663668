package scenario

import "slices"

// unusedKeys reports the keys of the workload section that no user inherits.
func (r *reader) unusedKeys(v *value, users []User, entries []userEntry, pace, extent *value) {
	// cause finds a --set, if there is one, among the reasons why no user inherits a key.
	cause := func(keys ...string) *value {
		for _, entry := range entries {
			for _, key := range keys {
				if item := entry.get(key); item != nil && item.set != "" {
					return item
				}
			}
		}
		return nil
	}
	overridden := func(item *value) string {
		return "every user has its own, so this would have no effect; leave it out, or set workload.users.*." + item.key
	}
	batch := !slices.ContainsFunc(users, func(u User) bool { return u.Arrivals != Batch })
	if pace != nil && !slices.ContainsFunc(entries, func(entry userEntry) bool { return entry.pace == pace }) {
		why := overridden(pace)
		if batch {
			why = "a batch arrives all at time 0, so it has no rate or load"
		}
		r.unused(pace, cause("arrivals", "rate", "load"), why)
	}
	if extent != nil && !slices.ContainsFunc(entries, func(entry userEntry) bool { return entry.extent == extent }) {
		why := overridden(extent)
		if batch && extent.key == "duration" {
			why = "a batch arrives all at time 0; give `jobs` in place of this"
		}
		r.unused(extent, cause("arrivals", "jobs", "duration", "length"), why)
	}
	if !slices.ContainsFunc(users, func(u User) bool { return u.Arrivals == Bursty }) {
		r.unused(v.get("burst"), cause("arrivals"), "this needs `arrivals: bursty`")
	}
	for _, key := range attributeKeys() {
		r.unusedShapes(v.get(key), entries)
	}
	for _, item := range shadowed(v, entries) {
		if item.set != "" {
			r.fail(item, "every user has its own, so this would have no effect; set workload.users.*%s", item.path()[len("workload"):])
		} else if !item.invalid {
			r.note(item, "not used, since every user has its own")
		}
	}
}

// shadowed lists the defaults of the workload section that every user overrides.
func shadowed(v *value, entries []userEntry) []*value {
	var found []*value
	all := func(has func(own *value) bool) bool {
		return !slices.ContainsFunc(entries, func(entry userEntry) bool { return !has(entry.own) })
	}
	for _, key := range append([]string{"arrivals", "lgm", "burst"}, attributeKeys()...) {
		item := v.get(key)
		switch {
		case item == nil || !all(func(own *value) bool { return own.get(key) != nil }):
		case item.kind != table:
			if all(func(own *value) bool { return overrides(own.get(key), "mean") && overrides(own.get(key), "dist") }) {
				found = append(found, item)
			}
		default:
			for _, part := range item.items {
				if part.kind != cleared && all(func(own *value) bool { return overrides(own.get(key), part.key) }) {
					found = append(found, part)
				}
			}
		}
	}
	return found
}

// overrides reports whether a user's own distribution leaves no room for an inherited key.
func overrides(own *value, key string) bool {
	law := own.get("dist")
	otherLaw := law != nil && slices.Contains(shapeKeys, key) && !takes(law, key)
	return own.kind != table || own.get(key) != nil || own.get("values") != nil || otherLaw
}

// unusedShapes refuses a shape in a shared distribution that suits neither it nor any user's.
func (r *reader) unusedShapes(shared *value, entries []userEntry) {
	for _, key := range shapeKeys {
		v, law := shared.get(key), shared.get("dist")
		if v == nil || takes(law, key) || law != nil && law.invalid {
			continue
		}
		// A user with no distribution of its own has had this one checked whole.
		if !slices.ContainsFunc(entries, func(entry userEntry) bool {
			own := entry.own.get(shared.key)
			return own == nil || takes(own.get("dist"), key)
		}) {
			r.unused(v, law, "this needs `dist: "+lawsWith(key)[0]+"`")
		}
	}
}
