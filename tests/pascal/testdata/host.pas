{ Loads two copies of plugin.pas, which PLUGIN and OTHER_PLUGIN name. }
program host;

uses
  gc, gcall, Classes, DynLibs, SysUtils, check, probes;

type
  TMakeOwner = function(Child: TObject): TObject; cdecl;
  TMakeLines = function(const First: string): TStrings; cdecl;
  TCount = function: LongInt; cdecl;

  TPlugin = record
    Handle: TLibHandle;
    MakeOwner: TMakeOwner;
    MakeLines: TMakeLines;
    Destroyed: TCount;
  end;

  TOwner = class(TProbe)
    Child: TObject;
    destructor Destroy; override;
  end;

var
  First, Second: TPlugin;
  Kept: TList;

destructor TOwner.Destroy;
begin
  Child.Free;
  inherited;
end;

function Load(const Variable: string): TPlugin;
begin
  Result.Handle := LoadLibrary(GetEnvironmentVariable(Variable));
  Expect(Result.Handle <> NilHandle, GetLoadErrorStr);
  Result.MakeOwner := TMakeOwner(GetProcAddress(Result.Handle, 'MakeOwner'));
  Result.MakeLines := TMakeLines(GetProcAddress(Result.Handle, 'MakeLines'));
  Result.Destroyed := TCount(GetProcAddress(Result.Handle, 'DestroyedInLibrary'));
end;

function Exchange(Parameter: Pointer): PtrInt;
var
  Index: Integer;
  Lines: TStrings;
begin
  for Index := 1 to 10 * Many do
  begin
    Lines := First.MakeLines(Numbered(Index));
    Lines.AddStrings(Second.MakeLines(Lines[0]));
    Expect(Lines[1] = Numbered(Index) + ' and more and more', 'strings cross both ways');
    if Odd(Index) then
      Lines.Free;
    TOwner.Create.Child := First.MakeOwner(Second.MakeOwner(TProbe.Create));
  end;
  Result := 0;
end;

procedure BothWays;
var
  Thread: TThreadID;
begin
  Thread := BeginThread(@Exchange);
  Exchange(nil);
  WaitForThreadTerminate(Thread, 0);
  Collect;
  ExpectNearly(Destroyed, 40 * Many, 'the program''s objects destroyed');
  ExpectNearly(First.Destroyed(), 20 * Many, 'the first library''s');
  ExpectNearly(Second.Destroyed(), 20 * Many, 'the second library''s');
end;

procedure MakeOwnersOfKept;
begin
  Kept.Add(TProbe.Create);
  First.MakeOwner(TObject(Kept.Last));
  Kept.Add(Second.MakeOwner(nil));
  TOwner.Create.Child := TObject(Kept.Last);
end;

procedure LiveChildren;
var
  Child: Pointer;
begin
  RepeatAndCollect(@MakeOwnersOfKept);
  ExpectNearly(Destroyed + First.Destroyed(), 2 * Many, 'owners destroyed');
  for Child in Kept do
    Expect(not TProbe(Child).Dead, 'a child in use is intact');
end;

procedure KeepLibraryObject;
begin
  Kept.Add(First.MakeOwner(TProbe.Create));
end;

procedure Unloading;
begin
  RepeatAndCollect(@KeepLibraryObject);
  Expect(UnloadLibrary(First.Handle), 'unloading succeeds');
  Kept.Clear;
  Kept.Capacity := 0;
  Collect;
  ExpectNearly(First.Destroyed(), Many, 'destroyed after unloading');
end;

begin
  First := Load('PLUGIN');
  Second := Load('OTHER_PLUGIN');
  Kept := TList.Create;
  AddCase('objects_and_strings_cross_on_two_threads', @BothWays);
  AddCase('dead_owner_spares_a_child_of_another_module', @LiveChildren);
  AddCase('library_outlives_unloading', @Unloading);
  RunCase;
end.
