{ A shared library, for host.pas and host.c. }
library plugin;

uses
  gc, gcall, Classes, probes;

type
  TOwner = class(TProbe)
    Child: TObject;
    destructor Destroy; override;
  end;

threadvar
  Remembered: TProbe;

destructor TOwner.Destroy;
begin
  Child.Free;
  inherited;
end;

{ An object that frees Child, which may be nil. }
function MakeOwner(Child: TObject): TObject; cdecl;
begin
  Result := TOwner.Create;
  TOwner(Result).Child := Child;
end;

function MakeLines(const First: string): TStrings; cdecl;
begin
  Result := TStringList.Create;
  Result.Add(First + ' and more');
end;

{ Says whether the object that this thread's last call made is intact. }
function Remember: LongBool; cdecl;
begin
  Result := (Remembered = nil) or not Remembered.Dead;
  Remembered := TProbe.Create;
end;

function DestroyedInLibrary: LongInt; cdecl;
begin
  Result := Destroyed;
end;

exports
  MakeOwner, MakeLines, Remember, DestroyedInLibrary;
end.
