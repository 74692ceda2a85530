// The page of one run.
import { byId, fill, html } from '../dom.js';
import { matrixSection } from './matrix.js';
import { phasesSection } from './phases.js';
import { page } from './run.js';
import { stepsSection } from './steps.js';
import { findingsSection, splitSection } from './summary.js';
import { otherTables, ranksSection, totalsSection } from './tables.js';
import { masthead } from '../theme.js';
import { startTimeline, timelineSection } from '../timeline/timeline.js';

fill(byId('page'),
  masthead(page.title, page.name),
  html('div', { class: 'top' }, splitSection(), findingsSection()),
  timelineSection(),
  phasesSection(),
  html('div', { class: 'cards' }, stepsSection(), matrixSection()),
  totalsSection(),
  ranksSection(),
  html('div', { class: 'cards' }, ...otherTables()));
startTimeline();
