"""The steps of `medmatch teach`, in order."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from transformers import set_seed

from medmatch.calibration import Calibration
from medmatch.detection.detector import Detector
from medmatch.errors import InputError
from medmatch.languages import prevailing
from medmatch.metrics.slots import decision_figures
from medmatch.models.cards import Card
from medmatch.models.checkpoints import Checkpoint
from medmatch.models.kinds import BLEND, TEACHER, TEACHER_DECIDES, TEACHER_KEEPS_SURE
from medmatch.training import running
from medmatch.training.blending import blend_after, blend_if_better, micro_f1
from medmatch.training.options import TeachOptions
from medmatch.training.slots import HIGHEST_RATE, learning_rate_of
from medmatch.training.status_head import judge_status_head, teach_context_head
from medmatch.training.teaching.lessons import lessons_of, passages_of, reviewed_examples
from medmatch.training.teaching.materials import Materials
from medmatch.training.teaching.names import TeacherNames
from medmatch.training.teaching.sizing import Size
from medmatch.training.teaching.student import FOLDS, Student, steps_of_fold
from medmatch.training.tspmn import matching_model, starting_checkpoint
from modeling_tspmn.collators import SlotExample

logger = logging.getLogger(__name__)

UNCALIBRATED = Calibration(threshold=0.6)  # best on the validation sets of MSL and PsyTAR
PLANTED_SHARE = 0.25  # of the lessons, at least. They also make up for too few texts
UNSEEN_SHARE, MOST_UNSEEN = 0.05, 200  # lessons kept back, to measure agreement on: few can be spared
FEWEST_TO_CROSS_VALIDATE = 12  # rows: four to a fold
FEWEST_TO_HOLD_OUT, HELD_OUT_EVERY = 400, 7  # rows. That is about the 15% of other recipes, and over 50 rows


def teach(options: TeachOptions, materials: Materials | None = None, **arguments: Any) -> dict[str, float]:
    """Teach, fine-tune, calibrate and save a TSPMN, and return how it compares with its teacher.

    Args:
        materials: A teacher and texts in memory, in place of the files that `options` names.
        arguments: `output_dir` and any other `TrainingArguments` of the teaching run.
    """
    seed = running.training_arguments(arguments).seed
    materials = materials or Materials.load(options, seed)
    start = starting_checkpoint(options, prevailing(term.term for term in materials.teacher.terminology))
    student, unseen = _student(start, options, materials, arguments, seed)
    rows, validation = _labelled(materials)
    steps = options.tuning_steps or _tuning_steps(len(rows), student.arguments["per_device_train_batch_size"])
    is_cross_validated = not validation and len(rows) >= FEWEST_TO_CROSS_VALIDATE
    later_steps = steps * bool(rows) + FOLDS * steps_of_fold(steps) * is_cross_validated
    steps_taken = steps * bool(rows)
    if not (options.only_tune and rows):
        trainer = student.learn(later_steps)
        steps_taken += trainer.state.global_step

    out_of_fold = None
    if is_cross_validated:
        logger.info("Setting the threshold by cross-validation on the %d labelled rows.", len(rows))
        margins, truth = student.cross_validated(rows, steps)
        student.calibrate(calibration := Calibration.fit(margins, truth))
        out_of_fold = decision_figures(calibration(margins) >= calibration.threshold, truth)["micro_f1"]
    if rows:
        trainer = student.tune(rows, steps)
    if validation:
        student.calibrate(Calibration.fit(*student.scored(trainer, validation, among=validation)))

    # Where the teacher has a say it gets its own terms: the student's further synonyms cost it two points.
    blend, terms = blend_after(start), [term.to_dict() for term in materials.teacher.terminology]
    is_blended = bool(blend) and not (out_of_fold or validation or options.use_student)
    if is_blended:  # since nothing shows that the student may be trusted alone
        student.model.config.update({BLEND: blend, "terms": terms})
    elif not (rows or validation):
        setattr(student.model.config, TEACHER, TEACHER_KEEPS_SURE)
    results: dict[str, float] = {}

    def compare(folder: Path) -> None:
        teacher, texts = materials.teacher, [lesson.text for lesson in student.lessons]
        results.update(judge_status_head(folder, validation))
        teach_context_head(folder, trainer, teacher.arguments["terms"], texts, steps_taken)
        if labelled := materials.test or validation:
            name = f"the {len(labelled)} {'test' if materials.test else 'validation'} rows"
            ours, theirs = micro_f1(Detector(folder), labelled), micro_f1(teacher, labelled)
        elif out_of_fold is not None:
            name = f"the {len(rows)} labelled rows, by cross-validation"
            ours, theirs = out_of_fold, micro_f1(teacher.with_corrections(()), rows)
        else:
            results.update(_agreement(Detector(folder), unseen) if unseen else {})
            return
        if blend and not (is_blended or options.use_student):
            ours = blend_if_better(folder, {BLEND: blend, "terms": terms}, ours, labelled, theirs)
        logger.info("Micro-F1 on %s: the student %.1f, its teacher %.1f.", name, 100 * ours, 100 * theirs)
        results.update(student_micro_f1=ours, teacher_micro_f1=theirs)
        if ours < theirs and not options.use_student:
            running.update_config(folder, terms=terms, **{TEACHER: TEACHER_DECIDES})
            logger.warning(
                "The student is worse than its teacher, so with this folder as --model the teacher "
                "answers. Teach again with more texts or labelled rows, or with --use_student to have the "
                "student answer anyway."
            )

    base = student.model.config.encoder_config.name_or_path
    card = Card("tspmn", base, materials.provenance, prevailing(lesson.text for lesson in student.lessons))
    return running.finish(trainer, arguments, results, card, compare)


def _agreement(student: Detector, unseen: Sequence[SlotExample]) -> dict[str, float]:
    figure = micro_f1(student, unseen)
    logger.info(
        "The student agrees with its teacher at a micro-F1 of %.1f on %d passages that it has not seen. "
        "Without labels nobody can say which is better: pass some as --test_file.",
        100 * figure,
        len(unseen),
    )
    return {"agreement_micro_f1": figure}


def _student(
    start: Checkpoint, options: TeachOptions, materials: Materials, given: Mapping[str, Any], seed: int
) -> tuple[Student, list[SlotExample]]:
    """Return the student with its lessons, and some lessons that it will not see."""
    size = Size.of(start)
    arguments = {"per_device_train_batch_size": size.batch, "save_steps": 0.25, **given}
    if "num_train_epochs" not in given:
        arguments.setdefault("max_steps", size.steps)
    wanted = max(size.steps, arguments.get("max_steps", 0)) * arguments["per_device_train_batch_size"]
    passages = passages_of(
        materials.texts, materials.held_out, round(wanted * (1 - PLANTED_SHARE)) + MOST_UNSEEN, seed
    )
    lessons = lessons_of(materials.teacher, list(filter(materials.may_be_taught, passages)))
    if not any(lesson.statuses for lesson in lessons):
        raise InputError(
            f"{options.input or 'The texts'}: the teacher finds no term in the {len(lessons)} passages that "
            "have no labels. Check that the texts and the terms are in one language, and that the right "
            "column is read."
        )
    unseen = min(MOST_UNSEEN, int(len(lessons) * UNSEEN_SHARE))
    missing = 0 if options.only_tune else wanted - len(lessons) + unseen
    names = TeacherNames(materials.teacher, lessons[unseen:])
    lessons += lessons_of(
        materials.teacher, list(filter(materials.may_be_taught, names.planted(missing, seed)))
    )
    if start.kind != "tspmn":
        options = replace(options, num_layers=options.num_layers or size.layers)
    set_seed(seed)
    model, processor = matching_model(
        start,
        options,
        passages,
        names.vocabulary(),
        predicts_status=True,
        calibration=UNCALIBRATED.to_dict(),
    )
    arguments.setdefault("learning_rate", min(HIGHEST_RATE, 2 * learning_rate_of(model)))  # for a shorter run
    return Student(model, processor, options, lessons[unseen:], arguments), lessons[:unseen]


def _labelled(materials: Materials) -> tuple[Sequence[SlotExample], Sequence[SlotExample]]:
    """Return the rows to fine-tune on, and validation rows if there are some or enough to spare."""
    rows = [*materials.train, *reviewed_examples(materials.teacher, materials.reviewed)]
    if materials.validation or len(materials.train) < FEWEST_TO_HOLD_OUT:
        return rows, materials.validation
    held_out = range(0, len(materials.train), HELD_OUT_EVERY)
    return [row for number, row in enumerate(rows) if number not in held_out], [rows[n] for n in held_out]


def _tuning_steps(rows: int, batch: int) -> int:
    """About 20 passes over 30 rows, and four over a thousand."""
    return min(600, max(10, round(35 * math.sqrt(rows / batch))))
