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

// instancePlanFormat changes with the meaning of anything in the entry. A plan of
// another format is refused, since to misread its table could lose a dependency.
const instancePlanFormat = 2

var errOtherFormat = errors.New("the plan file was made by another release of Strand; create a new plan")

type instancePlanEntry struct {
	Format int `json:"format"`
	// StandIns counts the plan's StandInValues. They can be sensitive, and so are
	// stored with its other values, as its last deferred changes.
	StandIns *int `json:"stand_ins"`
	// Stock says that Table is nil on purpose.
	Stock bool                `json:"stock,omitempty"`
	Table *instancedeps.Table `json:"table,omitempty"`
}

// withStandInsAsDeferred returns the plan in the form that is stored.
func withStandInsAsDeferred(plan *plans.Plan) *plans.Plan {
	if plan == nil || len(plan.StandInValues) == 0 {
		return plan
	}
	stored := *plan
	stored.DeferredResources = slices.Clone(plan.DeferredResources)
	for _, change := range plan.StandInValues {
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
		standIns := len(plan.StandInValues)
		err = json.NewEncoder(w).Encode(instancePlanEntry{instancePlanFormat, &standIns, plan.InstanceDeps == nil, plan.InstanceDeps})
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
	if errors.Is(err, errOtherFormat) {
		return nil, errUnusable(err)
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
	if entry.Format != instancePlanFormat {
		return errOtherFormat
	}
	if entry.StandIns == nil || *entry.StandIns < 0 || *entry.StandIns > len(plan.DeferredResources) {
		return errors.New("the number of stand-ins is wrong")
	}

	deferred := len(plan.DeferredResources) - *entry.StandIns
	for _, standIn := range plan.DeferredResources[deferred:] {
		plan.StandInValues = append(plan.StandInValues, standIn.ChangeSrc)
	}
	plan.DeferredResources = plan.DeferredResources[:deferred]
	plan.InstanceDeps = entry.Table
	return nil
}
