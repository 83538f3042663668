package policy

import "github.com/gridrig/gridrig/internal/core/policy/workflow"

// frequentSteps is the budget of best for plans that may come often, unless policy.steps is set.
const frequentSteps = workflow.DefaultSteps / 50

func plansWorkflows(name string, algorithm workflow.Algorithm, summary string) Info {
	// A job on its own is a workflow of one task, which these policies put where it ends first.
	alone := func(s Settings) Planner {
		s.Grid = "mct"
		return newMapper(s)
	}
	return Info{Name: name, Family: Workflow, Summary: summary, plan: alone, workflow: algorithm}
}

func (i Info) orWorkflows(algorithm workflow.Algorithm) Info {
	i.workflow = algorithm
	return i
}

// WorkflowPlanner returns what plans whole workflows at the tier, or nil if tasks are placed as they are released.
func (s Settings) WorkflowPlanner(tier Tier) workflow.Algorithm {
	if tier != GridTier {
		return nil
	}
	return s.info(tier).workflow
}

// WorkflowSteps is the budget for one plan of a workflow. alone says that it is the first plan, and no other workflow is open.
func (s Settings) WorkflowSteps(alone bool) int {
	switch {
	case s.Steps > 0:
		return s.Steps
	case alone && s.Offered == 0:
		return workflow.DefaultSteps
	}
	return frequentSteps
}
