package planfile

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
)

// Every plan has this entry, even one without a table, so that a plan which has
// lost it cannot pass for one that never had it.
const instancePlanFilename = "tfplan-instances.json"

type instancePlanEntry struct {
	// Held counts the held changes. They can have sensitive values, and so are
	// stored with the plan's other values, as its last deferred changes.
	Held *int `json:"held"`
	// Stock says that Table is nil on purpose.
	Stock bool                `json:"stock,omitempty"`
	Table *instancedeps.Table `json:"table,omitempty"`
}

// withHeldAsDeferred returns the plan in the form that is stored.
func withHeldAsDeferred(plan *plans.Plan) *plans.Plan {
	if plan == nil || len(plan.HeldChanges) == 0 {
		return plan
	}
	stored := *plan
	stored.DeferredResources = slices.Clone(plan.DeferredResources)
	for _, change := range plan.HeldChanges {
		stored.DeferredResources = append(stored.DeferredResources, &plans.DeferredResourceInstanceChangeSrc{
			DeferredReason: providers.DeferredReasonDeferredPrereq,
			ChangeSrc:      change,
		})
	}
	return &stored
}

func writeInstancePlan(plan *plans.Plan, archive *zip.Writer) error {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: instancePlanFilename, Method: zip.Deflate, Modified: time.Now()})
	if err == nil {
		held := len(plan.HeldChanges)
		err = json.NewEncoder(w).Encode(instancePlanEntry{&held, plan.InstanceDeps == nil, plan.InstanceDeps})
	}
	if err != nil {
		return fmt.Errorf("failed to write instance dependencies: %w", err)
	}
	return nil
}

// withInstancePlan completes a plan that has just been read.
func (r *Reader) withInstancePlan(plan *plans.Plan) (*plans.Plan, error) {
	src, err := r.readEntry(instancePlanFilename)
	if err == nil {
		err = decodeInstancePlan(src, plan)
	}
	if err != nil {
		return nil, errUnusable(fmt.Errorf("the plan file's record of instance dependencies is damaged (%w); create a new plan", err))
	}
	return plan, nil
}

func (r *Reader) readEntry(name string) ([]byte, error) {
	i := slices.IndexFunc(r.zip.File, func(file *zip.File) bool { return file.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("%s is missing", name)
	}
	entry, err := r.zip.File[i].Open()
	if err != nil {
		return nil, err
	}
	src, err := io.ReadAll(entry)
	return src, errors.Join(err, entry.Close())
}

func decodeInstancePlan(src []byte, plan *plans.Plan) error {
	var entry instancePlanEntry
	if err := json.Unmarshal(src, &entry); err != nil {
		return err
	}
	if entry.Stock != (entry.Table == nil) {
		return errors.New("the table is missing")
	}
	if entry.Held == nil || *entry.Held < 0 || *entry.Held > len(plan.DeferredResources) {
		return errors.New("the number of held instances is wrong")
	}

	deferred := len(plan.DeferredResources) - *entry.Held
	for _, held := range plan.DeferredResources[deferred:] {
		plan.HeldChanges = append(plan.HeldChanges, held.ChangeSrc)
	}
	plan.DeferredResources = plan.DeferredResources[:deferred]
	plan.InstanceDeps = entry.Table
	return nil
}
