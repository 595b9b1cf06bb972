package query

import (
	"errors"
	"strings"
	"testing"

	"github.com/squall/squall/model/status"
)

func TestHolds(t *testing.T) {
	m := status.NewModel()
	m.Apply(status.Application{Name: "web", Life: status.Alive, Status: status.Info{Current: status.Active}, Exposed: true})
	m.Apply(status.Application{Name: "db", Life: status.Dying, Status: status.Info{Current: status.Waiting}})
	for number, agent := range []status.Value{status.Idle, status.Executing} {
		m.Apply(status.Unit{
			Application: "web", Number: number, Life: status.Alive,
			Workload: status.Info{Current: status.Active, Message: "all good"}, Agent: status.Info{Current: agent},
		})
	}
	for text, want := range map[string]bool{
		`application web life=="alive" && status=='active'`:                                                    true,
		`application db life=="alive" || status!="waiting"`:                                                    false,
		`application web exposed || false && false`:                                                            true,
		`application web (exposed || false) && false`:                                                          false,
		`application web len(units) == 2 && len(units) >= 2 && 1.5 < len(units)`:                               true,
		`application web len(units) > 2 || len(units) <= 1 || len(units) == "2"`:                               false,
		`application web forEach(units, u => u.workload-status == status)`:                                     true,
		`application web forEach(units, unit => unit.agent-status == "idle")`:                                  false,
		`application db forEach(units, _ => true)`:                                                             false,
		`unit web/0 startsWith(name, application) && endsWith(workload-message, "ood")`:                        true,
		`unit web/1 agent-status == "idle" || len(machines) == 1`:                                              false,
		`model - status == "available" && len(applications) == 2 && len(units) == 2`:                           true,
		`model - forEach(applications, a => a.name == "db" || forEach(a.units, u => u.application == a.name))`: true,
	} {
		parts := strings.SplitN(text, " ", 3)
		q, err := Parse(parts[2], Kind(parts[0]))
		entity, exists := Find(m, Kind(parts[0]), parts[1])
		if err != nil || !exists || q.Holds(m, entity) != want {
			t.Errorf("%s: want %v; found %v, error %v", text, want, exists, err)
		}
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		``:                              "it ends where a value should follow",
		`status="active"`:               `not "="`,
		`status==active`:                `unknown application field "active"`,
		`status=="active`:               `not "\""`,
		`staus=="active"`:               `did you mean "status"?`,
		`(exposed`:                      `it ends where ")" should follow`,
		`status && exposed`:             "needs a test on each side",
		`foreach(units, u => true)`:     `did you mean "forEach"?`,
		`forEach(name, u => true)`:      "forEach takes a list",
		`forEach(units, u => u.status)`: `unknown unit field "status"`,
		`len(exposed)`:                  "len takes a list or a text",
		`startsWith(name, 1)`:           "takes two texts",
		strings.Repeat("(", 1000):       "over the limit",
		strings.Repeat("forEach(units, u => ", 3) + "true)))": "nested 2 deep",
	} {
		if _, err := Parse(text, Application); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	if _, err := Parse(`workload-version == "1"`, Application); !errors.Is(err, ErrNotModelled) {
		t.Errorf("got %v for a field that the model lacks", err)
	}
}
