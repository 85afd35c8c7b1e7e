from pathlib import Path

from benchmarks import verifier as package
from benchmarks.harness import parser
from benchmarks.verifier import detection, linking, matching, senses
from medmatch.scoring.senses import PATH as SENSES_PATH
from medmatch.scoring.verifier import PATH, Verifier

JOBS = {"detection": detection.fitted, "linking": linking.fitted, "matching": matching.fitted}


def main() -> None:
    flags = parser(package.__doc__)
    flags.add_argument("--only", nargs="+", choices=(*JOBS, "senses"), default=(*JOBS, "senses"))
    flags.add_argument("--output", type=Path, default=PATH, help="default: the file in the package")
    given = flags.parse_args()
    for job in given.only:
        if job == "senses":
            senses.fitted(given.data).write(given.output.with_name(SENSES_PATH.name))
            continue
        fitted = JOBS[job](given)
        earlier = Verifier.read(given.output) if given.output.is_file() else fitted
        earlier.updated(fitted).write(given.output)


if __name__ == "__main__":
    main()
