{ Objects that count their destructions, and fail the case at a second one. }
unit probes;

interface

uses
  gc, check;

type
  TBase = {$ifdef GCALL} TObject {$else} TGCObject {$endif};

  TProbe = class(TBase)
    Dead: Boolean;
    destructor Destroy; override;
  end;

  { It has no destructor of its own. }
  TNamed = class(TBase)
    Name: string;
  end;

var
  Destroyed: LongInt;

{ A string that is on the heap. }
function Numbered(Number: Integer): string;

implementation

destructor TProbe.Destroy;
begin
  Expect(not Dead, 'one destruction of each object');
  Dead := True;
  InterlockedIncrement(Destroyed);
  inherited;
end;

function Numbered(Number: Integer): string;
begin
  Str(Number, Result);
  Result := 'number ' + Result;
end;

end.
