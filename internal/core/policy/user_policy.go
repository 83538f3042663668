package policy

import (
	"cmp"

	"github.com/gridrig/gridrig/internal/core/policy/remote"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/policy/script"
)

func (s Settings) uses(name string) bool { return s.Grid == name || s.Site == name && !s.PicksPE() }

// Scripted reports whether a script decides at either tier.
func (s Settings) Scripted() bool { return s.uses(Script) }

// CallsOut reports whether another process decides at either tier.
func (s Settings) CallsOut() bool { return s.uses(External) || s.uses(Stream) }

// UserSchedules reports whether the tier's scheduler is one that a user wrote.
func (s Settings) UserSchedules(tier Tier) bool {
	return s.Holds(tier) && (s.Name(tier) == Script || s.Name(tier) == Stream)
}

// Backfills reports whether the sites have a built-in policy for rigid jobs.
func (s Settings) Backfills() bool { return s.StartsRigid() && !s.UserSchedules(SiteTier) }

// Label is the tier's policy as people know it, which for a script is by its file.
func (s Settings) Label(tier Tier) string {
	if s.Name(tier) == Script {
		return cmp.Or(s.Script, Script)
	}
	return s.Name(tier)
}

func (s Settings) script() script.Source {
	return script.Source{Name: cmp.Or(s.Script, Script), Text: s.Source}
}

func (s Settings) scriptSteps() uint64 { return uint64(cmp.Or(s.Steps, script.DefaultSteps)) }

func (s Settings) checkScript() error {
	switch {
	case len(s.Script) > 255 || scheduler.Clip(s.Script, 255) != s.Script:
		return refuse("script", "its name must be plain text of up to 255 bytes")
	case len(s.Source) > script.MaxSize:
		return refuse("script", "a script may have up to %d KiB", script.MaxSize>>10)
	case !s.Scripted():
		return nil
	case s.Source == "":
		return refuse("script", "name the script's file, or give its text as source; `gridrig init --policy FILE` writes one to start from")
	}
	if err := s.script().Check(s.scriptSteps()); err != nil {
		return &SettingError{"script", err}
	}
	return nil
}

func newScript(s Settings, tier Tier) scheduler.Scheduler {
	return script.New(script.Config{
		Source: s.script(), Params: cmp.Or(s.Own, "{}"), Tier: string(tier), Seed: s.Seed, Steps: s.scriptSteps(), Columns: s.Columns,
	})
}

func newRemote(s Settings, _ Tier) scheduler.Scheduler { return remote.New(s.Discipline.Reorders()) }
