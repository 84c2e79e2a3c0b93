{ The units are compiled with the program's options. These are the ones that they cannot take from it. }
{$mode delphi}
{$calling default}{$packrecords default}{$typedaddress off}{$booleval off}{$inline on}
{$rangechecks off}{$overflowchecks off}{$objectchecks off}{$iochecks off}{$checkpointer off}
{$S-} // a stack check reads a threadvar, and some of this code is what finds threadvars
{$optimization level2}
{$warn 6058 off} // a routine of System was not inlined

{$if not (defined(LINUX) and defined(CPUX86_64) and (FPC_FULLVERSION div 100 = 302))}
  {$fatal Tansu's units need Free Pascal 3.2 for Linux on x86-64}
{$endif}
