package statefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/states"
)

// SnapshotEncoder encodes successive results of [states.SyncState.Snapshot].
// It gives the same bytes as [Write], but encodes only the objects that it did
// not see in the snapshot before. The zero value is ready for use.
type SnapshotEncoder struct {
	objects map[objectID][]byte
}

// objectID is all that the encoding of an object depends on.
type objectID struct {
	key     addrs.InstanceKey
	deposed states.DeposedKey
	object  *states.ResourceInstanceObjectSrc
}

// noInstances is how [Write] encodes the instances of a resource without any.
// No value can look like it: values lie deeper, and strings have no line breaks.
// Outputs do lie this deep, but the keys at that depth are not the user's.
const noInstances = "\n      \"instances\": []"

// Encode returns the content of the file.
func (e *SnapshotEncoder) Encode(file *File) ([]byte, error) {
	// Write encodes all but the objects, which are then put into the gaps.
	hollow := *file
	var resources []*states.Resource
	hollow.State, resources = withoutInstances(file.State)
	var frame bytes.Buffer
	if err := Write(&hollow, &frame); err != nil {
		return nil, err
	}
	file.TerraformVersion = hollow.TerraformVersion
	pieces := bytes.Split(frame.Bytes(), []byte(noInstances))
	if len(pieces) != len(resources)+1 {
		return nil, fmt.Errorf("found %d resources in an encoding of %d; this is a bug in Terraform", len(pieces)-1, len(resources))
	}

	seen := make(map[objectID][]byte, len(e.objects))
	var parts [][]byte
	for i, resource := range resources {
		parts = append(parts, pieces[i], openInstances)
		ids := sortedObjects(resource)
		for j, id := range ids {
			encoded, err := e.object(resource, id)
			if err != nil {
				return nil, err
			}
			seen[id] = encoded
			if j == 0 {
				encoded = encoded[1:]
			}
			parts = append(parts, encoded)
		}
		if len(ids) > 0 {
			parts = append(parts, lastLine)
		}
		parts = append(parts, closeInstances)
	}
	e.objects = seen
	return bytes.Join(append(parts, pieces[len(resources)]), nil), nil
}

var openInstances, lastLine, closeInstances = []byte(noInstances[:len(noInstances)-1]), []byte("\n      "), []byte("]")

const objectIndent = "        "

// object returns an element of the list of instances, with the comma and line break before it.
func (e *SnapshotEncoder) object(resource *states.Resource, id objectID) ([]byte, error) {
	if encoded, ok := e.objects[id]; ok {
		return encoded, nil
	}
	v4, diags := appendInstanceObjectStateV4(resource, resource.Instances[id.key], id.key, id.object, id.deposed, nil)
	if diags.HasErrors() {
		return nil, diags.Err()
	}
	encoded, err := json.MarshalIndent(v4[0], objectIndent, "  ")
	return slices.Concat([]byte(",\n"+objectIndent), encoded), err
}

// withoutInstances returns the state with every resource emptied, and the
// original resources in the order of the file.
func withoutInstances(state *states.State) (*states.State, []*states.Resource) {
	type placed struct {
		module   string
		resource *states.Resource
	}
	var all []placed
	hollow := *state
	hollow.Modules = make(map[string]*states.Module, len(state.Modules))
	for name, module := range state.Modules {
		emptied := states.NewModule(module.Addr)
		for key, resource := range module.Resources {
			emptied.Resources[key] = &states.Resource{Addr: resource.Addr, ProviderConfig: resource.ProviderConfig}
			all = append(all, placed{module.Addr.String(), resource})
		}
		hollow.Modules[name] = emptied
	}
	slices.SortFunc(all, func(a, b placed) int {
		if a.module != b.module {
			return cmp.Compare(a.module, b.module)
		}
		x, y := a.resource.Addr.Resource, b.resource.Addr.Resource
		return cmp.Or(cmp.Compare(x.Mode, y.Mode), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Name, y.Name))
	})
	resources := make([]*states.Resource, len(all))
	for i, p := range all {
		resources[i] = p.resource
	}
	return &hollow, resources
}

func sortedObjects(resource *states.Resource) []objectID {
	ids := make([]objectID, 0, len(resource.Instances))
	for key, instance := range resource.Instances {
		if instance.HasCurrent() {
			ids = append(ids, objectID{key, states.NotDeposed, instance.Current})
		}
		for deposed, object := range instance.Deposed {
			ids = append(ids, objectID{key, deposed, object})
		}
	}
	slices.SortFunc(ids, func(a, b objectID) int {
		if order := addrs.CompareInstanceKeys(a.key, b.key); order != 0 {
			return order
		}
		return cmp.Compare(a.deposed, b.deposed)
	})
	return ids
}
