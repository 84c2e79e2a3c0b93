{ Which destructors run, and in what order. }
unit order_cases;

interface

implementation

uses
  gc, check, probes;

type
  TOwner = class(TProbe)
    Child: TProbe;
    Owner: TOwner;
    Named: TNamed;
    CallsDestroy: Boolean;
    destructor Destroy; override;
  end;

  { It uses its child, and leaves the freeing to the collector. }
  TUser = class(TProbe)
    Used: TProbe;
    destructor Destroy; override;
  end;

  TMaker = class(TProbe)
    destructor Destroy; override;
  end;

  TReviving = class(TProbe)
    destructor Destroy; override;
    function Answer: Integer; virtual;
  end;

var
  Kept: array of TProbe;
  KeptNames: array of TNamed;

procedure Keep(Probe: TProbe);
begin
  SetLength(Kept, Length(Kept) + 1);
  Kept[High(Kept)] := Probe;
end;

destructor TOwner.Destroy;
begin
  Expect((Child = nil) or not Child.Dead, 'an owner goes before its child');
  if CallsDestroy then Child.Destroy else Child.Free;
  Named.Free;
  inherited;
end;

destructor TUser.Destroy;
begin
  Expect(not Used.Dead, 'an object goes before what it uses');
  inherited;
end;

destructor TMaker.Destroy;
var
  Temporary: TProbe;
begin
  Temporary := TProbe.Create;
  Temporary.Free;
  Expect(Temporary.Dead, 'a destructor can free what it made');
  inherited;
end;

destructor TReviving.Destroy;
begin
  Keep(Self);
  inherited;
end;

function TReviving.Answer: Integer;
begin
  Result := 42;
end;

procedure MakeProbe;
begin
  TProbe.Create;
end;

procedure Unreachable;
begin
  RepeatAndCollect(@MakeProbe);
  ExpectNearly(Destroyed, Many, 'destroyed');
end;

procedure FreeTwice;
var
  Probe: TProbe;
begin
  Probe := TProbe.Create;
  Probe.Free;
  Expect(Probe.Dead, 'Free destroys at once');
  Probe.Free;
  Probe.Destroy;
end;

procedure ExplicitFree;
begin
  RepeatAndCollect(@FreeTwice);
  ExpectEqual(Destroyed, Many, 'destroyed');
end;

procedure MakeFamilies;
var
  Owner: TOwner;
  Child: TProbe;
begin
  Owner := TOwner.Create;
  Owner.Child := TProbe.Create;
  Child := TProbe.Create;
  TOwner.Create.Child := Child;
  Child := TProbe.Create;
  TUser.Create.Used := Child;
end;

procedure OwnerFirst;
begin
  RepeatAndCollect(@MakeFamilies);
  ExpectNearly(Destroyed, 6 * Many, 'destroyed');
end;

procedure MakeCycle;
var
  Owner, Child: TOwner;
begin
  Owner := TOwner.Create;
  Child := TOwner.Create;
  Owner.Child := Child;
  Child.Owner := Owner;
end;

procedure Cycles;
begin
  RepeatAndCollect(@MakeCycle);
  ExpectNearly(Destroyed, 2 * Many, 'destroyed');
end;

{ An older object that points into the cycle must not make the child go first. }
procedure MakeEnteredCycle;
var
  Outsider: TUser;
  Owner, Child: TOwner;
begin
  Outsider := TUser.Create;
  Owner := TOwner.Create;
  Child := TOwner.Create;
  Owner.Child := Child;
  Child.Owner := Owner;
  Outsider.Used := Child;
end;

procedure EnteredCycles;
begin
  RepeatAndCollect(@MakeEnteredCycle);
  ExpectNearly(Destroyed, 3 * Many, 'destroyed');
end;

procedure MakeChain;
var
  Latest: TProbe;
  User: TUser;
  Index: Integer;
begin
  Latest := TProbe.Create;
  for Index := 2 to Many * Many div 20 do
  begin
    User := TUser.Create;
    User.Used := Latest;
    Latest := User;
  end;
end;

procedure LongChain;
begin
  CallDeep(@MakeChain);
  Collect;
  ExpectNearly(Destroyed, Many * Many div 20, 'destroyed');
end;

procedure MakeOwnerOfKept;
var
  Owner: TOwner;
begin
  Owner := TOwner.Create;
  Owner.Child := TProbe.Create;
  Owner.CallsDestroy := Odd(Length(Kept));
  Owner.Named := TNamed.Create;
  Owner.Named.Name := Numbered(Length(Kept));
  Keep(Owner.Child);
  SetLength(KeptNames, Length(Kept));
  KeptNames[High(Kept)] := Owner.Named;
end;

procedure LiveChildren;
var
  Index, Owners: Integer;
begin
  RepeatAndCollect(@MakeOwnerOfKept);
  ExpectNearly(Destroyed, Many, 'owners destroyed');
  for Index := 0 to Many - 1 do
  begin
    Expect(not Kept[Index].Dead, 'a child in use is intact');
    Expect(KeptNames[Index].Name = Numbered(Index), 'a child with no destructor is intact');
  end;
  Owners := Destroyed;
  Kept := nil;
  Collect;
  ExpectNearly(Destroyed - Owners, Owners, 'children destroyed in their turn');
end;

procedure MakeMaker;
begin
  TMaker.Create;
end;

procedure MadeByDestructor;
begin
  RepeatAndCollect(@MakeMaker);
  ExpectNearly(Destroyed, 2 * Many, 'destroyed');
end;

procedure MakeReviving;
begin
  TReviving.Create;
end;

procedure Revived;
var
  Probe: TProbe;
begin
  RepeatAndCollect(@MakeReviving);
  ExpectNearly(Length(Kept), Many, 'revived');
  for Probe in Kept do
  begin
    ExpectEqual((Probe as TReviving).Answer, 42, 'a virtual call on a destroyed object');
    Probe.Free;
  end;
  Kept := nil;
  Collect;
end;

procedure NotInGetMem;
var
  Index: Integer;
  Start: PtrUInt;
begin
  GC_disable;
  for Index := 1 to Many do
    MakeProbe;
  GC_enable;
  Start := GC_gc_no;
  while GC_gc_no < Start + 3 do
    {$ifdef GCALL} GetMem {$else} GC_malloc {$endif}(1000);
  ExpectEqual(Destroyed, 0, 'destroyed inside plain allocation');
  GC_invoke_finalizers;
  ExpectNearly(Destroyed, Many, 'destroyed on request');
end;

initialization
  AddCase('unreachable_objects_are_destroyed', @Unreachable);
  AddCase('free_destroys_at_once_and_once', @ExplicitFree);
  AddCase('owner_goes_first_whichever_is_older', @OwnerFirst);
  AddCase('cycle_goes_oldest_first', @Cycles);
  AddCase('cycle_entered_at_the_child_goes_oldest_first', @EnteredCycles);
  AddCase('long_chain', @LongChain);
  AddCase('dead_owner_spares_live_children', @LiveChildren);
  AddCase('destructor_frees_what_it_made', @MadeByDestructor);
  AddCase('destroyed_object_stays_callable', @Revived);
  AddCase('plain_allocation_runs_no_destructor', @NotInGetMem);
end.
