# Engraves a few pages for two staves.
cat >score.ly <<'END'
\version "2.24.0"
\header { title = "Study" tagline = ##f }
upper = \relative c'' { c8( d e f) g4-. <e g c>-> | a16 g f e d8 b c2\fermata | }
lower = \relative c { \clef bass c4\p\< e g e | f8 a g g,\! c2\f | }
\new PianoStaff <<
  \new Staff \repeat unfold 12 { \upper \transpose c d \upper \transpose c bes, \upper }
  \new Staff \repeat unfold 12 { \lower \transpose c d \lower \transpose c bes, \lower }
>>
END
lilypond --silent --svg -dno-point-and-click score.ly
cksum score*.svg
