{ fpc $(pkg-config --cflags --libs tansu-pascal) lists.pas

  Nothing here calls Free. }
program lists;

{$mode delphi}

uses
  gc, gcall, Classes, SysUtils;

type
  TChapter = class(TStringList)
  public
    Title: string;
    Previous: TChapter;
    destructor Destroy; override;
  end;

var
  Destroyed: Integer;

destructor TChapter.Destroy;
begin
  Inc(Destroyed);
  inherited;
end;

function NewChapter(const Title: string; Previous: TChapter): TChapter;
begin
  Result := TChapter.Create;
  Result.Title := Title;
  Result.Previous := Previous;
  Result.Add(StringOfChar('.', 5000));
end;

var
  Latest: TChapter;
  Preface, FirstDraft: TWeak<TChapter>;
  Draft: Integer;
begin
  Latest := NewChapter('The preface', nil);
  Preface.Target := Latest;

  { Half a gigabyte of drafts, each of which replaces the one before. }
  for Draft := 1 to 100000 do
  begin
    Latest := NewChapter(Format('Draft %d', [Draft]), Preface.Target);
    if Draft = 1 then
      FirstDraft.Target := Latest;
  end;
  GC_gcollect;

  WriteLn(Latest.Title, ' follows: ', Preface.Target.Title);
  WriteLn('The first draft is gone: ', FirstDraft.Target = nil);
  WriteLn('Nearly all drafts were destroyed: ', Destroyed > 99000);
  WriteLn('The heap is under 32 MB: ', GC_get_heap_size < 32 shl 20);
end.
