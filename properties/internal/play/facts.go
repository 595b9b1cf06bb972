package play

// Facts counts what runs have shown that only their subject can tell, by topic and then by name. They add up over
// runs, worker processes, shards and resumed campaigns. What a subject keeps in itself does none of that.
type Facts map[string]map[string]int

// StandIns is the topic that counts the runs in which each stand-in was used.
const StandIns = "stand-ins"

// Teller is an [Instance] that has facts of its run. It is asked when the run has ended.
type Teller interface{ Facts() Facts }

// Count adds to one fact.
func (f *Facts) Count(topic, name string, n int) {
	if *f == nil {
		*f = Facts{}
	}
	if (*f)[topic] == nil {
		(*f)[topic] = map[string]int{}
	}
	(*f)[topic][name] += n
}

// Add takes in the facts of other runs.
func (f *Facts) Add(other Facts) {
	for topic, counts := range other {
		for name, n := range counts {
			f.Count(topic, name, n)
		}
	}
}
