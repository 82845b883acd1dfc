package json

import (
	"fmt"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/plans"
)

// The types of message that Strand adds.
const (
	MessageTargetAddition  MessageType = "target_addition"
	MessageLeftOut         MessageType = "left_out"
	MessageDeferral        MessageType = "deferral"
	MessageOwedReplacement MessageType = "owed_replacement"
	MessageAdoption        MessageType = "replace_on_change_adoption"
	MessageFailure         MessageType = "plan_failure"
	MessageRoll            MessageType = "roll"
	MessageResume          MessageType = "resume"

	MessageApplySkipped    MessageType = "apply_skipped"
	MessageApplyIncomplete MessageType = "apply_incomplete"

	MessageConvergeRound   MessageType = "converge_round"
	MessageConvergeSummary MessageType = "converge_summary"
)

// ReplacementCauses is the same in a planned_change message as in a plan's JSON.
type ReplacementCauses = []jsonplan.ReplacementCause

type applySkipped struct {
	Resource ResourceAddr `json:"resource"`
	Action   ChangeAction `json:"action"`
	// Because is empty for a change that was merely not started.
	Because []string `json:"because"`
	Gone    bool     `json:"gone,omitempty"`
}

func NewApplySkipped(addr addrs.AbsResourceInstance, action plans.Action, because []string, gone bool) Hook {
	return &applySkipped{newResourceAddr(addr), changeAction(action), append([]string{}, because...), gone}
}

func (h *applySkipped) HookType() MessageType { return MessageApplySkipped }

func (h *applySkipped) String() string {
	if len(h.Because) == 0 {
		return fmt.Sprintf("%s: Not started (%s)", h.Resource.Addr, h.Action)
	}
	return fmt.Sprintf("%s: Skipped (%s) because %s failed", h.Resource.Addr, h.Action, h.Because[0])
}

// IncompleteSummary counts the instances of an apply that had failures or skips.
type IncompleteSummary struct {
	Applied      int      `json:"applied"`
	Failed       int      `json:"failed"`
	Skipped      int      `json:"skipped"`
	StaleOutputs []string `json:"stale_outputs"`
}

func (s IncompleteSummary) String() string {
	return fmt.Sprintf("Apply incomplete: %d applied, %d failed, %d skipped.", s.Applied, s.Failed, s.Skipped)
}

// ConvergeOutcome says why "apply -converge" ended.
type ConvergeOutcome string

const (
	Converged           ConvergeOutcome = "converged"
	ConvergeStuck       ConvergeOutcome = "stuck"
	ConvergeFailed      ConvergeOutcome = "failed"
	ConvergeInterrupted ConvergeOutcome = "interrupted"
)

// ConvergeSummary ends "apply -converge".
type ConvergeSummary struct {
	Outcome ConvergeOutcome `json:"outcome"`
	// Rounds counts the rounds that were applied.
	Rounds   int      `json:"rounds"`
	Deferred []string `json:"deferred"`
}

func (s ConvergeSummary) String() string {
	rounds := fmt.Sprintf("%d rounds", s.Rounds)
	if s.Rounds == 1 {
		rounds = "1 round"
	}
	if s.Outcome == Converged {
		return "Converged in " + rounds + "."
	}
	return fmt.Sprintf("Not converged: %s after %s, with %d still deferred.", s.Outcome, rounds, len(s.Deferred))
}
