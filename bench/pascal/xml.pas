{ fpc -O2 -dGCALL $(pkg-config --cflags --libs tansu-pascal) xml.pas

  Parses a document 1,000 times with fcl-xml, and prints a checksum. -dGCALL puts it under the collector, and
  -dFREE frees what it makes. -dFREE alone is the baseline. An argument gives another number of parses. }
program xml;

{$mode objfpc}{$h+}

uses
  {$ifdef GCALL} gc, gcall, {$endif} SysUtils, Classes, DOM, XMLRead;

function Catalogue: string;
var
  Index: Integer;
begin
  Result := '<?xml version="1.0"?><catalogue>';
  for Index := 1 to 200 do
    Result := Result + Format('<book id="%d" shelf="s%d"><title>Title %d &amp; more</title>' +
      '<author born="%d">Author %d</author><price>%d</price></book>',
      [Index, Index mod 13, Index * 7, 1800 + Index, Index mod 31, Index * 3]);
  Result := Result + '</catalogue>';
end;

function Weight(Node: TDOMNode): Int64;
var
  Child: TDOMNode;
  Index: Integer;
begin
  Result := Length(Node.NodeName) + Length(Node.NodeValue);
  if Node.HasAttributes then
    for Index := 0 to Node.Attributes.Length - 1 do
      Inc(Result, Weight(Node.Attributes[Index]));
  Child := Node.FirstChild;
  while Child <> nil do
  begin
    Inc(Result, 3 * Weight(Child));
    Child := Child.NextSibling;
  end;
end;

function Parse(const Source: string): Int64;
var
  Stream: TStringStream;
  Document: TXMLDocument;
begin
  Stream := TStringStream.Create(Source);
  ReadXMLFile(Document, Stream);
  Result := Weight(Document);
  {$ifdef FREE}
  Document.Free;
  Stream.Free;
  {$endif}
end;

var
  Source: string;
  Round: Integer;
  Checksum: Int64 = 0;
begin
  Source := Catalogue;
  for Round := 1 to StrToIntDef(ParamStr(1), 1000) do
    Inc(Checksum, Parse(Source));
  WriteLn(Checksum);
end.
