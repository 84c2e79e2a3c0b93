{ With gcall, the classes of the run-time library and of the FCL. }
unit rtl_cases;

interface

implementation

uses
  gc, Classes, DOM, fpjson, jsonparser, SysUtils, XMLRead, check, probes;

type
  TPart = class(TComponent)
  public
    Probe: TProbe;
    destructor Destroy; override;
  end;

  TPeer = class(TInterfacedObject)
    Dead: Boolean;
    Other: IUnknown;
    destructor Destroy; override;
  end;

  { It has no destructor of its own. }
  THolder = class
    Held: IUnknown;
  end;

  TAnyOwner = class(TProbe)
    Child: TObject;
    destructor Destroy; override;
  end;

var
  Kept: TList;

destructor TPart.Destroy;
begin
  Expect(not Probe.Dead, 'a component''s field is intact');
  Probe.Free;
  inherited;
end;

destructor TPeer.Destroy;
begin
  Expect(not Dead, 'one destruction of each object');
  Dead := True;
  Inc(Destroyed);
  inherited;
end;

destructor TAnyOwner.Destroy;
begin
  Child.Free;
  inherited;
end;

function NewPart(Owner: TComponent): TPart;
begin
  Result := TPart.Create(Owner);
  Result.Probe := TProbe.Create;
end;

procedure MakeComponents;
var
  Older, Root: TPart;
begin
  Older := NewPart(nil);
  Root := NewPart(nil);
  Root.InsertComponent(Older);
  NewPart(NewPart(Root)).FreeNotification(Older);
end;

procedure Components;
begin
  RepeatAndCollect(@MakeComponents);
  ExpectNearly(Destroyed, 4 * Many, 'destroyed');
end;

procedure MakePeers;
var
  First, Second: TPeer;
begin
  First := TPeer.Create;
  Second := TPeer.Create;
  First.Other := Second;
  Second.Other := First;
end;

procedure InterfaceCycles;
begin
  RepeatAndCollect(@MakePeers);
  ExpectNearly(Destroyed, 2 * Many, 'destroyed');
end;

procedure LastRelease;
var
  Reference: IUnknown;
begin
  Reference := TPeer.Create;
  Collect;
  Expect(not (Reference as TPeer).Dead, 'an interface keeps its object');
  Reference := nil;
  ExpectEqual(Destroyed, 1, 'destroyed by the last release');
end;

procedure MakeHolderOfKept;
var
  Peer: TPeer;
begin
  Peer := TPeer.Create;
  Kept.Add(Peer);
  THolder.Create.Held := Peer;
end;

procedure DeadHolders;
var
  Peer: Pointer;
  Released: Integer;
begin
  RepeatAndCollect(@MakeHolderOfKept);
  ExpectEqual(Destroyed, 0, 'destroyed while in use');
  Released := 0;
  for Peer in Kept do
    Inc(Released, 1 - TPeer(Peer).RefCount);
  ExpectNearly(Released, Many, 'released');
  Kept.Clear;
  Kept.Capacity := 0;
  Collect;
  ExpectNearly(Destroyed, Many, 'destroyed in their turn');
end;

procedure KeepJSONBranch;
begin
  Kept.Add(GetJSON('{"a": {"b": [1, "' + Numbered(Kept.Count) + '"]}, "c": 3}').FindPath('a'));
end;

procedure JSONBranches;
var
  Index: Integer;
begin
  RepeatAndCollect(@KeepJSONBranch);
  for Index := 0 to Many - 1 do
    Expect(TJSONData(Kept[Index]).FindPath('b[1]').AsString = Numbered(Index), 'a branch outlives its root');
end;

{ The nodes lie inside a pool, and were never made by NewInstance. }
procedure KeepXMLNode;
var
  Document: TXMLDocument;
begin
  ReadXMLFile(Document, TStringStream.Create('<a><b c="d">' + Numbered(Kept.Count) + '</b><e/></a>'));
  Document.DocumentElement.LastChild.Free;
  Kept.Add(Document.DocumentElement.FirstChild);
  TAnyOwner.Create.Child := Document.DocumentElement.FirstChild;
end;

procedure XMLNodes;
var
  Index: Integer;
begin
  Many := Many div 5;
  RepeatAndCollect(@KeepXMLNode);
  ExpectNearly(Destroyed, Many, 'owners destroyed');
  for Index := 0 to Many - 1 do
    with TDOMNode(Kept[Index]) do
      Expect((string(TextContent) = Numbered(Index)) and (NextSibling = nil) and
        (OwnerDocument.DocumentElement.NodeName = 'a'), 'a node keeps its document');
  Kept.Clear;
  Kept.Capacity := 0;
  Collect;
end;

procedure OpenFile;
begin
  TFileStream.Create(ParamStr(0), fmOpenRead or fmShareDenyNone);
end;

procedure Files;
begin
  Many := 100;
  RepeatAndCollect(@OpenFile);
  Expect(FileOpen(ParamStr(0), fmOpenRead or fmShareDenyNone) < 50, 'dropped streams close their files');
end;

initialization
  Kept := TList.Create;
  AddCase('component_trees', @Components);
  AddCase('cycle_of_interfaces', @InterfaceCycles);
  AddCase('last_release_destroys_at_once', @LastRelease);
  AddCase('dead_holder_spares_an_object_in_use', @DeadHolders);
  AddCase('JSON_branch_outlives_its_root', @JSONBranches);
  AddCase('XML_nodes_in_pools', @XMLNodes);
  AddCase('dropped_streams', @Files);
end.
