package juju

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/generate"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/subject"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	forceRemoveFault = "force-remove"
	// podLossWeight is that of force-remove, which here also stands for the everyday deletion of a pod.
	podLossWeight = 5
	// faultPercent is the chance of a fault around each command, and after each test.
	faultPercent = 50
)

// liveFaults draws the faults of one live model, blind to what its commands are. A nil one draws none.
type liveFaults struct {
	generate.Writer
	lasting []faults.Fault
}

func newLiveFaults(seed uint64, allowed []faults.Fault) *liveFaults {
	if allowed == nil {
		allowed = faults.All()
	}
	f := &liveFaults{Writer: generate.Writer{Draw: generate.Draw{Tape: &generate.Tape{Seed: sim.DeriveSeed(seed, "faults")}}}}
	f.OwnFault = f.podLoss
	var passing []faults.Fault
	for _, fault := range subject.Available(jujuSubject{}, allowed) {
		fault.Weight = codeFaultWeights[fault.Name]
		if fault.Name == forceRemoveFault {
			fault.Weight = podLossWeight
		}
		if fault.Lasting {
			f.lasting = append(f.lasting, fault)
		} else {
			passing = append(passing, fault)
		}
	}
	// The first run has shown the model with no faults. A few runs must meet many sorts, so none is narrow.
	for len(f.Faults) == 0 && len(passing) > 0 {
		f.ChooseFaults(passing)
	}
	return f
}

// podLoss takes the place of force-remove, which could remove an application that the test still needs.
func (f *liveFaults) podLoss(name string) (play.Step, bool) {
	if name != forceRemoveFault {
		return play.Step{}, false
	}
	which, isForced := f.IntN(1<<16), f.Percent(50)
	return play.Step{Words: []string{"fault", name}, Resolve: func(r *play.Run) play.Step {
		pods := slices.DeleteFunc(r.World.Objects().List(kind.Pod), func(pod kind.Object) bool { return model.ApplicationOf(pod) == "" })
		if len(pods) == 0 {
			return play.Wait(pollEvery)
		}
		pod := pods[which%len(pods)]
		if !isForced {
			return kubectlStep(model.ApplicationOf(pod), play.Kubectl{Verb: "delete", Kind: kind.Pod, Name: pod.GetName()})
		}
		step, _ := play.ParseFault(name, "pod/"+pod.GetName()) // It takes any pod.
		return step
	}}, true
}

func (f *liveFaults) drain() []play.Step {
	steps := f.Steps
	f.Steps = nil
	return steps
}

// opening starts the faults that never end.
func (f *liveFaults) opening() []play.Step {
	for _, fault := range f.lasting {
		if f.Percent(80) {
			f.Inject(fault)
		}
	}
	return f.drain()
}

func (f *liveFaults) strikes() bool { return f != nil && len(f.Faults) > 0 && f.Percent(faultPercent) }

// around returns the steps to take before a command and after it.
func (f *liveFaults) around() (before, after []play.Step) {
	if !f.strikes() {
		return nil, nil
	}
	if f.Percent(50) {
		f.AddFault()
		f.Add(f.Moment()...)
		return f.drain(), nil
	}
	f.Add(f.Pause()...)
	f.AddFault()
	return nil, f.drain()
}

// between returns the steps to take after a test.
func (f *liveFaults) between() []play.Step {
	if !f.strikes() {
		return nil
	}
	f.AddFault()
	return f.drain()
}

func (m *Live) inject(steps []play.Step) {
	for _, step := range steps {
		// A fault may have nothing to strike.
		if m.take(step) == nil && !m.run.LastStep().Passive {
			m.injected = append(m.injected, m.run.LastStep().String())
		}
		m.settled = -1
	}
}
