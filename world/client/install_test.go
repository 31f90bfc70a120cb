package client_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func TestInstallRefusesWhatMigrateDoesAndSendsNothing(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	owner, stranger := devnet.World(), worldAs(devnet, 1)
	system := func(name string, code []byte, writes ...string) []client.SystemSpec {
		return []client.SystemSpec{{Name: name, Code: code, ABI: []byte(`[]`), Writes: writes}}
	}
	gold, theirs := modelOf("Gold", false, "bool k", "bool f"), modelOf("Theirs", false, "bool k", "bool f")
	longer := modelOf("Theirs", false, "bool k", "bool f", "bool g")
	must(owner.Send(ctx, "setRegistrationOpen", true))
	ok(t, stranger.Install(ctx, []schema.Model{theirs}, system("squatter", echo)))
	renamed := must(installSystem(ctx, owner, system("old", echo)[0]))
	must(owner.DescribeSystem(ctx, renamed.Address, "new", []byte(`[]`)))

	height := devnet.Head().Number()
	for _, c := range []struct {
		models  []schema.Model
		systems []client.SystemSpec
		want    string
	}{
		{nil, system("squatter", echo, "Gold"), "system squatter belongs to someone else"},
		{nil, system("squatter", []byte{0}, "Gold"), "system squatter belongs to someone else"},
		{[]schema.Model{longer}, nil, "model Theirs belongs to someone else"},
		{[]schema.Model{theirs}, system("mine", echo, "Theirs"), "model Theirs belongs to someone else"},
		{nil, system("old", echo), "has since been named new"},
		{nil, system("mine", echo, "Silver"), "model Silver"},
		{nil, system("no name", echo), `"no name"`},
		{nil, system("mine", nil), "bytes of code"},
		{nil, []client.SystemSpec{{Name: "mine", Code: echo, ABI: []byte(`{`)}}, "system mine"},
		{nil, append(system("mine", echo), system("mine", []byte{0})...), "two systems"},
		{[]schema.Model{modelOf("GOLD", false, "bool k", "bool f")}, nil, "two different models"},
	} {
		refused(t, owner.Install(ctx, append([]schema.Model{gold}, c.models...), c.systems), c.want)
	}
	_, err := installSystem(ctx, owner, system("squatter", echo)[0])
	refused(t, err, "belongs to someone else")
	refused(t, owner.Install(ctx, []schema.Model{longer}, nil), "belongs to someone else")
	shows(t, devnet.Head().Number(), fmt.Sprint(height))

	must(owner.Send(ctx, "setRegistrationOpen", false))
	refused(t, stranger.Install(ctx, []schema.Model{longer}, system("second", echo)), "registration is closed")
	shows(t, devnet.Head().Number(), fmt.Sprint(height+1))
}

func installSystem(ctx context.Context, w *client.World, spec client.SystemSpec) (client.System, error) {
	if err := w.Install(ctx, nil, []client.SystemSpec{spec}); err != nil {
		return client.System{}, err
	}
	return w.System(ctx, spec.Name)
}
