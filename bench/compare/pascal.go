package main

import "context"

const gcallWithFree = "gcall with Free"

var pascalGroup = &group{
	name: "pascal", title: "Pascal", qualified: true,
	legend: "Times with gcall are multiples of the ordinary heap's with Free. Peak memory is in brackets.",
	list:   (*bench).listPascal,
	columns: []column{
		nameColumn(16),
		timeColumn("Ordinary heap s", rival(ordinaryHeap)),
		ratioColumn("gcall, no Free", tansuSide, rival(ordinaryHeap)),
		ratioColumn(gcallWithFree, rival(gcallWithFree), rival(ordinaryHeap)),
	},
}

func (b *bench) listPascal(context.Context) ([]workload, error) {
	var all []workload
	for _, source := range []string{"bench/pascal/json.pas", "bench/pascal/xml.pas"} {
		all = append(all, workload{stem(source), func(ctx context.Context) (program, error) {
			collected, err := b.buildPascal(ctx, source, "-dGCALL")
			if err != nil {
				return program{}, err
			}
			freed, err := b.buildPascal(ctx, source, "-dGCALL", "-dFREE")
			if err != nil {
				return program{}, err
			}
			ordinary, err := b.buildPascal(ctx, source, "-dFREE")
			return program{contenders: append(b.onTansu(commands{shared: collected}),
				b.tansuContender(gcallWithFree, freed), &contender{name: ordinaryHeap, command: ordinary})}, err
		}})
	}
	return all, nil
}
