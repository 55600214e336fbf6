components:
  schemas:
    Alert:
      properties:
        fingerprint:
          default: ''
          title: Fingerprint
          type: string
        generatorURL:
          anyOf:
          - type: string
          - type: 'null'
          title: Generatorurl
        labels:
          additionalProperties:
            type: string
          title: Labels
          type: object
        startsAt:
          default: ''
          title: Startsat
          type: string
        status:
          title: Status
          type: string
      required:
      - status
      - labels
      title: Alert
      type: object
    AlertOutcome:
      properties:
        diagnosis_ids:
          description: Those of alerts labelled modelblame=diagnose.
          items:
            type: string
          title: Diagnosis Ids
          type: array
        fix_ids:
          description: The fixes that this notification started.
          items:
            type: string
          title: Fix Ids
          type: array
        notes:
          description: Why each of the other alerts started none.
          items:
            type: string
          title: Notes
          type: array
      required:
      - fix_ids
      - diagnosis_ids
      - notes
      title: AlertOutcome
      type: object
    AnnotationEvent:
      description: Only the ids are read. The rest, which holds the project's token, is never kept.
      properties:
        action:
          default: ''
          title: Action
          type: string
        project:
          anyOf:
          - $ref: '#/components/schemas/Numbered'
          - type: 'null'
        task:
          anyOf:
          - $ref: '#/components/schemas/Numbered'
          - items:
              $ref: '#/components/schemas/Numbered'
            type: array
          - type: 'null'
          title: Task
      title: AnnotationEvent
      type: object
    Bounds:
      additionalProperties: false
      description: Every part that is given must hold. Dates are ISO 8601, and stand for their whole day.
      properties:
        above:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Above
        below:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Below
        contains:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          - type: 'null'
          description: Plain text, in any letter case. Of a list, all.
          title: Contains
        max:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Max
        min:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Min
        other_than:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: array
          - type: 'null'
          title: Other Than
      title: Bounds
      type: object
    Bug:
      additionalProperties: true
      description: An input that the model gets wrong, with its correct label or its wrong words.
      properties:
        features:
          additionalProperties: true
          description: By name, in any order. `null` is a gap.
          title: Features
          type: object
        id:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: 'Default: its position in a fix, or a digest of its content when stored.'
          title: Id
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          - type: 'null'
          description: 'Required, unless a language model''s bug has a `span`. Of several outputs: a mapping
            of some of them to values. Of a language model: the right completion.'
          title: Label
        output:
          anyOf:
          - type: string
          - type: 'null'
          description: 'What a language model said. Default: its greedy completion.'
          title: Output
        span:
          anyOf:
          - type: string
          - type: 'null'
          description: The wrong words in that.
          title: Span
      required:
      - features
      title: Bug
      type: object
    BugChange:
      additionalProperties: false
      properties:
        status:
          enum:
          - open
          - closed
          title: Status
          type: string
      required:
      - status
      title: BugChange
      type: object
    BugOutcome:
      description: One bug under two models. `fixed` means wrong before, and right after.
      properties:
        fixed:
          title: Fixed
          type: boolean
        id:
          title: Id
          type: string
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        prediction_after:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          title: Prediction After
        prediction_before:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          title: Prediction Before
      required:
      - id
      - prediction_before
      - prediction_after
      - loss_before
      - loss_after
      - fixed
      title: BugOutcome
      type: object
    BugReport:
      properties:
        added:
          description: How many of them are new.
          title: Added
          type: integer
        bug_ids:
          description: The bugs that were kept, new or not.
          items:
            type: string
          title: Bug Ids
          type: array
        model_id:
          title: Model Id
          type: string
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - model_id
      - bug_ids
      - added
      - warnings
      title: BugReport
      type: object
    BugResult:
      description: A bug as the model sees it today. Of several outputs, it has those that are wrong.
      properties:
        id:
          title: Id
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          - type: 'null'
          title: Label
        loss:
          title: Loss
          type: number
        new:
          anyOf:
          - type: boolean
          - type: 'null'
          title: New
        prediction:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          title: Prediction
        span:
          anyOf:
          - type: string
          - type: 'null'
          title: Span
        triage:
          $ref: '#/components/schemas/Triage'
      required:
      - id
      - label
      - prediction
      - loss
      - triage
      title: BugResult
      type: object
    BugsRequest:
      additionalProperties: false
      properties:
        bugs:
          items:
            $ref: '#/components/schemas/Bug'
          minItems: 1
          title: Bugs
          type: array
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
      required:
      - model_id
      - bugs
      title: BugsRequest
      type: object
    BugsSince:
      description: What a language model makes of the bugs that the version before it had.
      properties:
        back:
          description: How many stored bugs it has, which that version did not.
          title: Back
          type: integer
        gone:
          description: How many of its open bugs this version does not have.
          title: Gone
          type: integer
        left:
          description: How many it still has.
          title: Left
          type: integer
        since:
          description: That version's id.
          title: Since
          type: string
      required:
      - since
      - gone
      - left
      - back
      title: BugsSince
      type: object
    CallbackJob:
      description: One delivery to one destination.
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        destination:
          title: Destination
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        job_id:
          title: Job Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - destination
      - job_id
      title: CallbackJob
      type: object
    CallbackJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/CallbackJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: CallbackJobPage
      type: object
    Carried:
      description: 'What became of the earlier versions'' decisions. A repair counts once for each of
        its rows.


        `already_made`: the table came with that correction. `stale`: the row is no longer what was

        judged. `absent`: the table lacks the row. `left_alone` counts other rows that meet a carried

        repair''s condition; posting the repair again touches those.'
      properties:
        absent:
          default: 0
          title: Absent
          type: integer
        already_made:
          default: 0
          title: Already Made
          type: integer
        applied:
          default: 0
          title: Applied
          type: integer
        left_alone:
          default: 0
          title: Left Alone
          type: integer
        stale:
          default: 0
          title: Stale
          type: integer
      title: Carried
      type: object
    Cause:
      description: 'A group of rows, with what is wrong with them.


        On the `training` side, `examples` holds training ids and `repair` mends the table. On the

        `serving` side the rows are served ones, the table is to be left alone, and `correction` says

        what to undo upstream. `helps` holds the ids of bugs whose loss that lowers, and `explains` is

        the cause''s share of the excess loss. A cause that is not `proven` is only a lead.'
      properties:
        column:
          anyOf:
          - type: string
          - type: 'null'
          title: Column
        contrast:
          $ref: '#/components/schemas/Contrast'
        correction:
          anyOf:
          - $ref: '#/components/schemas/Repair'
          - type: 'null'
        evidence:
          title: Evidence
          type: string
        examples:
          items:
            type: string
          title: Examples
          type: array
        explains:
          anyOf:
          - type: number
          - type: 'null'
          title: Explains
        fault:
          enum:
          - labels
          - shifted
          - immature
          - missing
          - duplicates
          - scaled
          - offset
          - swapped
          - recoded
          - stuck
          - leak
          - drift
          - uncovered
          - settings
          - words
          title: Fault
          type: string
        helps:
          items:
            type: string
          title: Helps
          type: array
        in_traffic:
          default: false
          title: In Traffic
          type: boolean
        proven:
          title: Proven
          type: boolean
        repair:
          anyOf:
          - $ref: '#/components/schemas/Repair'
          - type: 'null'
        rows:
          title: Rows
          type: integer
        side:
          default: training
          enum:
          - training
          - serving
          - world
          - settings
          title: Side
          type: string
        verification:
          anyOf:
          - $ref: '#/components/schemas/CauseVerification'
          - type: 'null'
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          title: Where
          type: object
      required:
      - where
      - rows
      - fault
      - column
      - evidence
      - examples
      - helps
      - repair
      - proven
      - verification
      - contrast
      title: Cause
      type: object
    CauseVerification:
      description: 'What retraining with the repair did, or for a serving fault what its correction did.


        Holdout rows that show the fault are mended, or left out where the action cannot mend them.'
      properties:
        bugs_fixed:
          title: Bugs Fixed
          type: integer
        gap:
          anyOf:
          - $ref: '#/components/schemas/Gap'
          - type: 'null'
        holdout:
          anyOf:
          - $ref: '#/components/schemas/HoldoutOutcome'
          - type: 'null'
        holdout_rows_left_out:
          default: 0
          title: Holdout Rows Left Out
          type: integer
        holdout_rows_mended:
          default: 0
          title: Holdout Rows Mended
          type: integer
        retrained:
          default: whole
          enum:
          - whole
          - last_layer
          title: Retrained
          type: string
      required:
      - bugs_fixed
      - holdout
      title: CauseVerification
      type: object
    Change:
      description: A new label for one row.
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        new_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: New Label
        output:
          anyOf:
          - type: string
          - type: 'null'
          title: Output
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - label
      - new_label
      title: Change
      type: object
    Charts:
      description: The figures behind the plots. `scatter` has a regressor's labels as x, predictions
        as y.
      properties:
        confusion:
          anyOf:
          - $ref: '#/components/schemas/Confusion'
          - type: 'null'
        precision_recall:
          items:
            $ref: '#/components/schemas/Curve'
          title: Precision Recall
          type: array
        roc:
          items:
            $ref: '#/components/schemas/Curve'
          title: Roc
          type: array
        scatter:
          anyOf:
          - $ref: '#/components/schemas/Curve'
          - type: 'null'
      title: Charts
      type: object
    CheckOutcome:
      description: One check of the model's suite.
      properties:
        name:
          title: Name
          type: string
        passed_after:
          title: Passed After
          type: boolean
        passed_before:
          title: Passed Before
          type: boolean
        stretch:
          title: Stretch
          type: boolean
        value_after:
          anyOf:
          - type: number
          - type: 'null'
          title: Value After
        value_before:
          anyOf:
          - type: number
          - type: 'null'
          title: Value Before
      required:
      - name
      - stretch
      - passed_before
      - passed_after
      - value_before
      - value_after
      title: CheckOutcome
      type: object
    CheckResult:
      description: '`value` is a metric, a gap, or a count of failing rows. It is null if nothing was
        measured.


        `failing_ids` names the first failing rows, and `bug_ids` the bugs that were reported for them.

        `requirement` says in words what was asked: the rows, the metric and the limit.'
      properties:
        bug_ids:
          items:
            type: string
          title: Bug Ids
          type: array
        failing_ids:
          items:
            type: string
          title: Failing Ids
          type: array
        failures:
          title: Failures
          type: integer
        groups:
          items:
            $ref: '#/components/schemas/GroupValue'
          title: Groups
          type: array
        high:
          anyOf:
          - type: number
          - type: 'null'
          title: High
        kind:
          title: Kind
          type: string
        low:
          anyOf:
          - type: number
          - type: 'null'
          title: Low
        name:
          title: Name
          type: string
        note:
          anyOf:
          - type: string
          - type: 'null'
          title: Note
        passed:
          title: Passed
          type: boolean
        requirement:
          anyOf:
          - type: string
          - type: 'null'
          title: Requirement
        rows:
          title: Rows
          type: integer
        stretch:
          title: Stretch
          type: boolean
        value:
          anyOf:
          - type: number
          - type: 'null'
          title: Value
      required:
      - name
      - kind
      - passed
      - stretch
      - value
      - low
      - high
      - rows
      - failures
      - failing_ids
      - groups
      - note
      title: CheckResult
      type: object
    ComparisonJob:
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ComparisonResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - result
      title: ComparisonJob
      type: object
    ComparisonJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/ComparisonJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: ComparisonJobPage
      type: object
    ComparisonRequest:
      additionalProperties: false
      properties:
        budgets:
          default:
          - 10
          - 25
          - 50
          - 75
          - 100
          items:
            minimum: 1.0
            type: integer
          maxItems: 20
          minItems: 1
          title: Budgets
          type: array
        methods:
          anyOf:
          - items:
              enum:
              - analytic
              - weighted_jaccard
              - jaccard
              - euclidean
              - tokens
              type: string
            minItems: 1
            type: array
          - type: 'null'
          description: 'Default: every method that the model supports.'
          title: Methods
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        seed:
          default: 0
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        trials:
          default: 10
          description: Bugs drawn from the holdout, of each kind.
          maximum: 1000
          minimum: 1.0
          title: Trials
          type: integer
      required:
      - model_id
      title: ComparisonRequest
      type: object
    ComparisonResult:
      description: What each method's fixes did when the model was retrained with them.
      properties:
        curves:
          items:
            $ref: '#/components/schemas/CurvePoint'
          title: Curves
          type: array
        holdout_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Holdout Id
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - curves
      - warnings
      title: ComparisonResult
      type: object
    ComplaintResult:
      description: 'A complaint about a mean, as the model stands: of values, or of the probability of
        `label`.


        Unless the complaint gave it, `expected` is the first of these that there is: the

        `earlier_version`''s mean on the same rows, with `since`; that of the `earlier_predictions` that

        were logged for the segment; this model''s on the segment''s `earlier_traffic`, or on its

        `training_rows`.'
      properties:
        expected:
          title: Expected
          type: number
        expected_from:
          enum:
          - complaint
          - earlier_version
          - earlier_predictions
          - earlier_traffic
          - training_rows
          title: Expected From
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Label
        mean:
          title: Mean
          type: number
        rows:
          title: Rows
          type: integer
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          title: Where
          type: object
      required:
      - where
      - label
      - rows
      - mean
      - expected
      - expected_from
      title: ComplaintResult
      type: object
    Confusion:
      description: '`counts[i][j]` rows have the label `labels[i]` and the prediction `labels[j]`.'
      properties:
        counts:
          items:
            items:
              type: integer
            type: array
          title: Counts
          type: array
        labels:
          items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          title: Labels
          type: array
      required:
      - labels
      - counts
      title: Confusion
      type: object
    Contrast:
      description: 'The evidence as a histogram: the group''s and the other rows'' shares in each bin.


        `after` has the group''s once its action is made, if that changes its values or labels.'
      properties:
        after:
          anyOf:
          - items:
              type: number
            type: array
          - type: 'null'
          title: After
        bins:
          items:
            type: string
          title: Bins
          type: array
        group:
          items:
            type: number
          title: Group
          type: array
        rest:
          items:
            type: number
          title: Rest
          type: array
        rest_is_earlier:
          default: false
          title: Rest Is Earlier
          type: boolean
        title:
          title: Title
          type: string
      required:
      - title
      - bins
      - group
      - rest
      title: Contrast
      type: object
    Curve:
      description: '`label` is the class that it is drawn for.'
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Label
        x:
          items:
            type: number
          title: X
          type: array
        y:
          items:
            type: number
          title: Y
          type: array
      required:
      - label
      - x
      - y
      title: Curve
      type: object
    CurvePoint:
      description: 'One method at one budget, averaged over `trials` bugs.


        The last two fields are the mean effect on the rest of the holdout.'
      properties:
        budget:
          title: Budget
          type: integer
        bug_kind:
          enum:
          - false_negative
          - false_positive
          - all
          title: Bug Kind
          type: string
        fixed_share:
          title: Fixed Share
          type: number
        holdout_loss_change:
          title: Holdout Loss Change
          type: number
        holdout_newly_wrong_share:
          title: Holdout Newly Wrong Share
          type: number
        mean_loss_drop:
          title: Mean Loss Drop
          type: number
        method:
          enum:
          - analytic
          - weighted_jaccard
          - jaccard
          - euclidean
          - tokens
          title: Method
          type: string
        standard_error:
          anyOf:
          - type: number
          - type: 'null'
          title: Standard Error
        trials:
          title: Trials
          type: integer
      required:
      - method
      - bug_kind
      - budget
      - trials
      - mean_loss_drop
      - standard_error
      - fixed_share
      - holdout_loss_change
      - holdout_newly_wrong_share
      title: CurvePoint
      type: object
    Decision:
      additionalProperties: false
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          description: A new label or completion, or the old one to confirm it.
          title: Label
        output:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Of a model with several outputs: the one that gets the label.'
          title: Output
        remove:
          default: false
          description: Leave the row out, in place of a label.
          title: Remove
          type: boolean
        supersedes:
          anyOf:
          - type: string
          - type: 'null'
          description: The id of the review that its author saw, or null if they saw none. If another
            stands and differs, the request is a 409. Left out, the decision replaces any.
          title: Supersedes
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      title: Decision
      type: object
    DiagnosisJob:
      properties:
        alert:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the alert that started it.
          title: Alert
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        origin:
          anyOf:
          - $ref: '#/components/schemas/Origin'
          - type: 'null'
          description: Null if its bugs were just chosen or sent.
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/DiagnosisResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - alert
      - result
      title: DiagnosisJob
      type: object
    DiagnosisJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/DiagnosisJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: DiagnosisJobPage
      type: object
    DiagnosisRequest:
      additionalProperties: false
      description: Given nothing, it takes the newest traffic, and the open bugs or the holdout's errors.
      properties:
        bug_ids:
          anyOf:
          - items:
              type: string
            minItems: 1
            type: array
          - type: 'null'
          description: Take these stored bugs, open or not.
          title: Bug Ids
        bugs:
          anyOf:
          - items:
              $ref: '#/components/schemas/Bug'
            minItems: 1
            type: array
          - type: 'null'
          description: 'Left out: the model''s open stored bugs.'
          title: Bugs
        complaint:
          anyOf:
          - $ref: '#/components/schemas/MeanComplaint'
          - type: 'null'
          description: In place of bugs. Without `traffic`, it is about the newest week's.
        max_refits:
          default: 8
          description: The most trainings. With 0, nothing is proven.
          maximum: 200
          minimum: 0.0
          title: Max Refits
          type: integer
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        since:
          anyOf:
          - maxLength: 500
            minLength: 1
            type: string
          - type: 'null'
          description: An earlier version's id or MLflow URI, or `@previous`. Only what differs from it
            is blamed. With no bugs named, the bugs are the stored bugs and holdout rows that it got right
            and this version gets wrong.
          title: Since
        traffic:
          anyOf:
          - $ref: '#/components/schemas/TrafficChoice'
          - type: 'null'
          description: Served rows. Without `complaint`, a fix takes the wrong ones as bugs.
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take only the open bugs whose features meet these.
          title: Where
          type: object
      required:
      - model_id
      title: DiagnosisRequest
      type: object
    DiagnosisResult:
      description: '`causes` is best first, and empty when there is none. `bugs` counts those that were
        used.'
      properties:
        advice:
          anyOf:
          - type: string
          - type: 'null'
          title: Advice
        bugs:
          title: Bugs
          type: integer
        causes:
          items:
            $ref: '#/components/schemas/Cause'
          title: Causes
          type: array
        complaint:
          anyOf:
          - $ref: '#/components/schemas/ComplaintResult'
          - type: 'null'
        diff:
          anyOf:
          - $ref: '#/components/schemas/Diff'
          - type: 'null'
        holdout_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Holdout Id
        refits:
          title: Refits
          type: integer
        since:
          anyOf:
          - type: string
          - type: 'null'
          title: Since
        traffic:
          anyOf:
          - $ref: '#/components/schemas/TrafficUsed'
          - type: 'null'
        unexplained:
          anyOf:
          - type: number
          - type: 'null'
          title: Unexplained
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - causes
      - bugs
      - refits
      title: DiagnosisResult
      type: object
    Diff:
      description: 'Counts of the rows that differ from an earlier version''s, and the settings that do.


        A row whose features and label both differ counts as edited.'
      properties:
        added:
          title: Added
          type: integer
        edited:
          title: Edited
          type: integer
        relabelled:
          title: Relabelled
          type: integer
        removed:
          title: Removed
          type: integer
        settings:
          additionalProperties:
            $ref: '#/components/schemas/SettingChange'
          title: Settings
          type: object
      required:
      - added
      - removed
      - relabelled
      - edited
      - settings
      title: Diff
      type: object
    Estimate:
      description: A metric, its 95% interval, and what a model that ignores its input would score.
      properties:
        baseline:
          anyOf:
          - type: number
          - type: 'null'
          title: Baseline
        high:
          anyOf:
          - type: number
          - type: 'null'
          title: High
        low:
          anyOf:
          - type: number
          - type: 'null'
          title: Low
        value:
          title: Value
          type: number
      required:
      - value
      - low
      - high
      - baseline
      title: Estimate
      type: object
    EvaluationJob:
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/EvaluationResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - result
      title: EvaluationJob
      type: object
    EvaluationJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/EvaluationJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: EvaluationJobPage
      type: object
    EvaluationRequest:
      additionalProperties: false
      description: Without `checks`, the saved suite supplies every field that is left out.
      properties:
        checks:
          default: []
          items:
            discriminator:
              mapping:
                examples: '#/components/schemas/ExamplesCheck'
                gap: '#/components/schemas/GapCheck'
                invariant: '#/components/schemas/InvariantCheck'
                rule: '#/components/schemas/RuleCheck'
                slice: '#/components/schemas/SliceCheck'
              propertyName: kind
            oneOf:
            - $ref: '#/components/schemas/ExamplesCheck'
            - $ref: '#/components/schemas/SliceCheck'
            - $ref: '#/components/schemas/GapCheck'
            - $ref: '#/components/schemas/InvariantCheck'
            - $ref: '#/components/schemas/RuleCheck'
          maxItems: 1000
          title: Checks
          type: array
        group_column:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Rows that belong together: a query''s results, or one user''s rows.'
          title: Group Column
        k:
          default: 10
          description: The K of precision at K, within each group.
          minimum: 1.0
          title: K
          type: integer
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        report_bugs:
          default: false
          description: Store failed checks' failing rows as bugs.
          title: Report Bugs
          type: boolean
        seed:
          default: 0
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        time_column:
          anyOf:
          - type: string
          - type: 'null'
          description: The holdout should come later in it.
          title: Time Column
      required:
      - model_id
      title: EvaluationRequest
      type: object
    EvaluationResult:
      description: '`passed` is false if any check failed that is not a stretch goal.'
      properties:
        charts:
          $ref: '#/components/schemas/Charts'
        checks:
          items:
            $ref: '#/components/schemas/CheckResult'
          title: Checks
          type: array
        holdout_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Holdout Id
        metrics:
          additionalProperties:
            $ref: '#/components/schemas/Estimate'
          title: Metrics
          type: object
        passed:
          title: Passed
          type: boolean
        rows:
          title: Rows
          type: integer
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - passed
      - rows
      - metrics
      - checks
      - charts
      - warnings
      title: EvaluationResult
      type: object
    Event:
      description: One thing that a person did to a model, such as undoing a repair.
      properties:
        action:
          enum:
          - decided
          - undid
          - refitted
          - closed
          - reopened
          - marked_done
          - deleted
          title: Action
          type: string
        count:
          description: How many reviews, bugs or rows of traffic. Otherwise 1.
          title: Count
          type: integer
        created_at:
          format: date-time
          title: Created At
          type: string
        kind:
          description: 'What they did it to: `review`, `repair`, `bug`, `traffic`, `suite`, `check`, `model`,
            or a kind of job such as `fix`.'
          title: Kind
          type: string
        model_id:
          description: The version that they were working on.
          title: Model Id
          type: string
        person:
          description: The name of their token, or a Label Studio annotator.
          title: Person
          type: string
        subject_id:
          anyOf:
          - type: string
          - type: 'null'
          description: Its id. Of several, the first one's.
          title: Subject Id
        summary:
          description: The same in words, as in `removed row 7`.
          title: Summary
          type: string
      required:
      - person
      - action
      - kind
      - subject_id
      - count
      - model_id
      - summary
      - created_at
      title: Event
      type: object
    EventPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Event'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: EventPage
      type: object
    Example:
      additionalProperties: false
      properties:
        features:
          additionalProperties: true
          title: Features
          type: object
        id:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          title: Id
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
      required:
      - features
      - label
      title: Example
      type: object
    ExamplesCheck:
      additionalProperties: false
      description: 'Important inputs that must be right: those given here, or else the holdout''s.'
      properties:
        examples:
          anyOf:
          - items:
              $ref: '#/components/schemas/Example'
            maxItems: 10000
            minItems: 1
            type: array
          - type: 'null'
          title: Examples
        kind:
          const: examples
          title: Kind
          type: string
        max_failures:
          default: 0
          minimum: 0.0
          title: Max Failures
          type: integer
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        stretch:
          default: false
          description: Report it, but never fail for it.
          title: Stretch
          type: boolean
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take the rows that meet all of these.
          title: Where
          type: object
      required:
      - name
      - kind
      title: ExamplesCheck
      type: object
    Feature:
      description: '`required` is false for a column that the model''s own pipeline drops.


        `categories` lists the text values that the model''s encoder knows, if they are few. `gaps`

        lists the cells of a text file that stand for a gap in a column of text. `shape` is that of a

        vector, such as `[384]`.'
      properties:
        categories:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Categories
        gaps:
          anyOf:
          - items:
              type: string
            type: array
          - type: 'null'
          title: Gaps
        name:
          title: Name
          type: string
        required:
          default: true
          title: Required
          type: boolean
        shape:
          anyOf:
          - items:
              type: integer
            type: array
          - type: 'null'
          title: Shape
        type:
          enum:
          - number
          - text
          - boolean
          - datetime
          - any
          - vector
          - image
          - messages
          title: Type
          type: string
      required:
      - name
      - type
      title: Feature
      type: object
    Fix:
      description: A small set of label changes. `loss_after`, `bugs_fixed` and `gap` are estimates.
      properties:
        bugs_fixed:
          anyOf:
          - type: integer
          - type: 'null'
          title: Bugs Fixed
        changes:
          items:
            $ref: '#/components/schemas/Change'
          title: Changes
          type: array
        gap:
          anyOf:
          - $ref: '#/components/schemas/Gap'
          - type: 'null'
        loss_after:
          anyOf:
          - type: number
          - type: 'null'
          title: Loss After
        loss_before:
          title: Loss Before
          type: number
      required:
      - changes
      - loss_before
      - loss_after
      - bugs_fixed
      title: Fix
      type: object
    FixJob:
      properties:
        alert:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the alert that started it.
          title: Alert
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        origin:
          anyOf:
          - $ref: '#/components/schemas/Origin'
          - type: 'null'
          description: Null if its bugs were just chosen or sent.
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/FixResult'
          - type: 'null'
          description: While a fix is being verified, this already holds its ranking.
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - alert
      - result
      title: FixJob
      type: object
    FixJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/FixJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: FixJobPage
      type: object
    FixRequest:
      additionalProperties: false
      properties:
        bounded:
          default: true
          description: 'Regression: keep new labels in the range seen.'
          title: Bounded
          type: boolean
        budget:
          default: 25
          description: The most rows that the fix may change.
          minimum: 1.0
          title: Budget
          type: integer
        bug_ids:
          anyOf:
          - items:
              type: string
            minItems: 1
            type: array
          - type: 'null'
          description: Take these stored bugs, open or not.
          title: Bug Ids
        bugs:
          anyOf:
          - items:
              $ref: '#/components/schemas/Bug'
            minItems: 1
            type: array
          - type: 'null'
          description: 'Left out: the model''s open stored bugs.'
          title: Bugs
        complaint:
          anyOf:
          - $ref: '#/components/schemas/MeanComplaint'
          - type: 'null'
          description: In place of bugs. Without `traffic`, it is about the newest week's.
        controls:
          default: 5
          description: Refits that make the same changes to random rows.
          maximum: 100
          minimum: 0.0
          title: Controls
          type: integer
        include_rows:
          default: true
          description: False leaves out the rows' contents.
          title: Include Rows
          type: boolean
        limit:
          anyOf:
          - minimum: 1.0
            type: integer
          - type: 'null'
          description: 'The most rows ranked. Default: the budget.'
          title: Limit
        max_refits:
          default: 12
          description: The most refits that `search` may try.
          maximum: 200
          minimum: 1.0
          title: Max Refits
          type: integer
        method:
          anyOf:
          - const: auto
            type: string
          - enum:
            - analytic
            - weighted_jaccard
            - jaccard
            - euclidean
            - tokens
            type: string
          default: auto
          description: '`auto` is the best method that the model supports.'
          title: Method
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        norm:
          default: l1
          description: 'Regression: how a fix''s size is measured.'
          enum:
          - l1
          - l2
          title: Norm
          type: string
        penalty:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the loss that one unit of the norm costs. Left out: the least loss
            within the budget, then the least norm.'
          title: Penalty
        rank_by:
          default: expected_gain
          description: '`expected_gain` puts first the rows worth a person''s look. `gain` orders by how
            strongly a row''s label can move the bugs, whatever its doubt.'
          enum:
          - expected_gain
          - gain
          title: Rank By
          type: string
        seed:
          default: 0
          description: Chooses the controls' rows.
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        since:
          anyOf:
          - maxLength: 500
            minLength: 1
            type: string
          - type: 'null'
          description: An earlier version's id or MLflow URI, or `@previous`. Only what differs from it
            is blamed. With no bugs named, the bugs are the stored bugs and holdout rows that it got right
            and this version gets wrong.
          title: Since
        traffic:
          anyOf:
          - $ref: '#/components/schemas/TrafficChoice'
          - type: 'null'
          description: Served rows. Without `complaint`, a fix takes the wrong ones as bugs.
        verify:
          default: none
          description: '`refit` retrains with the fix applied. `search` uses several refits to find the
            fewest changes that correct the bugs.'
          enum:
          - none
          - refit
          - search
          title: Verify
          type: string
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take only the open bugs whose features meet these.
          title: Where
          type: object
      required:
      - model_id
      title: FixRequest
      type: object
    FixResult:
      description: The ranking, and a small set of label changes. `omits` is what the estimates leave
        out.
      properties:
        advice:
          anyOf:
          - type: string
          - type: 'null'
          title: Advice
        bugs:
          items:
            $ref: '#/components/schemas/BugResult'
          title: Bugs
          type: array
        complaint:
          anyOf:
          - $ref: '#/components/schemas/ComplaintResult'
          - type: 'null'
        diff:
          anyOf:
          - $ref: '#/components/schemas/Diff'
          - type: 'null'
        exactness:
          enum:
          - exact
          - first_order
          - heuristic
          title: Exactness
          type: string
        fix:
          $ref: '#/components/schemas/Fix'
        holdout_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Holdout Id
        method:
          enum:
          - analytic
          - weighted_jaccard
          - jaccard
          - euclidean
          - tokens
          title: Method
          type: string
        omits:
          items:
            type: string
          title: Omits
          type: array
        patterns:
          items:
            $ref: '#/components/schemas/Pattern'
          title: Patterns
          type: array
        rank_by:
          enum:
          - expected_gain
          - gain
          title: Rank By
          type: string
        ranking:
          items:
            $ref: '#/components/schemas/RankedRow'
          title: Ranking
          type: array
        since:
          anyOf:
          - type: string
          - type: 'null'
          title: Since
        traffic:
          anyOf:
          - $ref: '#/components/schemas/TrafficUsed'
          - type: 'null'
        verification:
          anyOf:
          - $ref: '#/components/schemas/Verification'
          - type: 'null'
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - method
      - rank_by
      - exactness
      - omits
      - bugs
      - ranking
      - fix
      - patterns
      title: FixResult
      type: object
    ForgottenTraffic:
      properties:
        rows:
          description: How many were forgotten.
          title: Rows
          type: integer
      required:
      - rows
      title: ForgottenTraffic
      type: object
    Gap:
      description: 'How a complaint''s mean moved. The gap is its distance from `expected`.


        `closed` is the share of the gap that went: negative if it grew, and null if there was none.'
      properties:
        closed:
          anyOf:
          - type: number
          - type: 'null'
          title: Closed
        expected:
          title: Expected
          type: number
        mean_after:
          title: Mean After
          type: number
        mean_before:
          title: Mean Before
          type: number
      required:
      - mean_before
      - mean_after
      - expected
      - closed
      title: Gap
      type: object
    GapCheck:
      additionalProperties: false
      description: A metric may differ only so much between the groups of a column.
      properties:
        by:
          title: By
          type: string
        kind:
          const: gap
          title: Kind
          type: string
        max:
          minimum: 0.0
          title: Max
          type: number
        metric:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Default: accuracy, or mean_absolute_error.'
          title: Metric
        min_rows:
          default: 30
          description: Smaller groups are left out.
          minimum: 1.0
          title: Min Rows
          type: integer
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        stretch:
          default: false
          description: Report it, but never fail for it.
          title: Stretch
          type: boolean
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take the rows that meet all of these.
          title: Where
          type: object
      required:
      - name
      - kind
      - by
      - max
      title: GapCheck
      type: object
    GroupValue:
      description: A gap check's metric in one group.
      properties:
        group:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Group
        rows:
          title: Rows
          type: integer
        value:
          title: Value
          type: number
      required:
      - group
      - rows
      - value
      title: GroupValue
      type: object
    Health:
      properties:
        status:
          const: ok
          default: ok
          title: Status
          type: string
      title: Health
      type: object
    Holdout:
      description: The labelled rows that a version is judged on.
      properties:
        created_at:
          description: When it was sent.
          format: date-time
          title: Created At
          type: string
        id:
          description: Results name it as `holdout_id`.
          title: Id
          type: string
        rows:
          title: Rows
          type: integer
      required:
      - id
      - rows
      - created_at
      title: Holdout
      type: object
    HoldoutForm:
      additionalProperties: false
      properties:
        holdout_data:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          description: Send this or holdout_data_uri.
          title: Holdout Data
        holdout_data_uri:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: 'In place of the upload: a file or a folder of Parquet parts, as a path, file://
            or s3://, under a prefix in MODELBLAME_DATA_SOURCES.'
          title: Holdout Data Uri
      title: HoldoutForm
      type: object
    HoldoutJob:
      description: A fresh holdout, which stands once it has been checked against the model.
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/Holdout'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - result
      title: HoldoutJob
      type: object
    HoldoutJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/HoldoutJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: HoldoutJobPage
      type: object
    HoldoutOutcome:
      description: Losses are means over the holdout's rows.
      properties:
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        loss_z:
          anyOf:
          - type: number
          - type: 'null'
          title: Loss Z
        metrics_after:
          additionalProperties:
            type: number
          title: Metrics After
          type: object
        metrics_before:
          additionalProperties:
            type: number
          title: Metrics Before
          type: object
        newly_right:
          title: Newly Right
          type: integer
        newly_wrong:
          title: Newly Wrong
          type: integer
        outputs:
          default: 1
          title: Outputs
          type: integer
        rows:
          title: Rows
          type: integer
      required:
      - rows
      - loss_before
      - loss_after
      - newly_wrong
      - newly_right
      - metrics_before
      - metrics_after
      title: HoldoutOutcome
      type: object
    HoldoutPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Holdout'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: HoldoutPage
      type: object
    InvariantCheck:
      additionalProperties: false
      description: Changing the inputs must leave the prediction the same, or move it only one way.
      properties:
        add:
          additionalProperties:
            type: number
          default: {}
          description: By column, an amount.
          title: Add
          type: object
        expect:
          default: same
          enum:
          - same
          - different
          - increase
          - decrease
          title: Expect
          type: string
        generate:
          anyOf:
          - maximum: 1000000
            minimum: 1.0
            type: integer
          - type: 'null'
          description: Run on this many inputs mixed from holdout rows.
          title: Generate
        kind:
          const: invariant
          title: Kind
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          description: 'The class whose probability moves. Default: the positive label.'
          title: Label
        max_failures:
          default: 0
          minimum: 0.0
          title: Max Failures
          type: integer
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        noise:
          additionalProperties:
            exclusiveMinimum: 0.0
            type: number
          default: {}
          description: By column, the standard deviation of normal noise.
          title: Noise
          type: object
        replace:
          additionalProperties:
            additionalProperties:
              type: string
            type: object
          default: {}
          description: By column, old text to new.
          title: Replace
          type: object
        set:
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: By column, its new value.
          title: Set
          type: object
        stretch:
          default: false
          description: Report it, but never fail for it.
          title: Stretch
          type: boolean
        tolerance:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: A move this small is no move.
          title: Tolerance
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take the rows that meet all of these.
          title: Where
          type: object
      required:
      - name
      - kind
      title: InvariantCheck
      type: object
    LabelChange:
      additionalProperties: false
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        new_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: New Label
      required:
      - label
      - new_label
      title: LabelChange
      type: object
    Learning:
      description: What a refit learned from the reviews. `rows` counts the unreviewed rows it relabelled.
      properties:
        choice:
          enum:
          - plain
          - relabel
          title: Choice
          type: string
        reason:
          title: Reason
          type: string
        rows:
          title: Rows
          type: integer
      required:
      - choice
      - rows
      - reason
      title: Learning
      type: object
    MeanComplaint:
      additionalProperties: false
      description: The mean prediction of some served rows is not as expected.
      properties:
        class:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          description: 'Default: the positive class.'
          title: Class
        expected:
          anyOf:
          - type: number
          - type: 'null'
          description: 'The mean that they should have: a value, or the probability of `class`. Left out:
            the mean before the change.'
          title: Expected
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Only the rows of the traffic that meet these.
          title: Where
          type: object
      title: MeanComplaint
      type: object
    ModelJob:
      description: One immutable version of a model. Its id is `name:version`.
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        holdout:
          anyOf:
          - $ref: '#/components/schemas/Holdout'
          - type: 'null'
          description: The one that stands.
        id:
          title: Id
          type: string
        id_column:
          anyOf:
          - type: string
          - type: 'null'
          title: Id Column
        label_column:
          anyOf:
          - type: string
          - type: 'null'
          description: Null until a worker has found it, if not given.
          title: Label Column
        label_columns:
          default: []
          description: In its place, for several outputs.
          items:
            type: string
          title: Label Columns
          type: array
        name:
          title: Name
          type: string
        parent:
          anyOf:
          - type: string
          - type: 'null'
          description: The version that this one is a refit of.
          title: Parent
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/ModelResult'
          - type: 'null'
        runtime:
          anyOf:
          - type: string
          - type: 'null'
          title: Runtime
        source:
          anyOf:
          - type: string
          - type: 'null'
          description: Its URI in an outside registry.
          title: Source
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
        version:
          title: Version
          type: integer
        weight_column:
          anyOf:
          - type: string
          - type: 'null'
          title: Weight Column
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - name
      - version
      - parent
      - source
      - label_column
      - id_column
      - weight_column
      - runtime
      - result
      title: ModelJob
      type: object
    ModelJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/ModelJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: ModelJobPage
      type: object
    ModelResult:
      description: What registration found.
      properties:
        bugs_since:
          anyOf:
          - $ref: '#/components/schemas/BugsSince'
          - type: 'null'
          description: A language model's, if an earlier version had checked some bugs.
        carried:
          anyOf:
          - $ref: '#/components/schemas/Carried'
          - type: 'null'
          description: Earlier versions' decisions. Null if none were looked for.
        classes:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - type: 'null'
          title: Classes
        estimator:
          title: Estimator
          type: string
        features:
          items:
            $ref: '#/components/schemas/Feature'
          title: Features
          type: array
        group_column:
          anyOf:
          - type: string
          - type: 'null'
          description: 'A ranker''s: the column of queries.'
          title: Group Column
        holdout_rows:
          description: Of the holdout that stands, or 0.
          title: Holdout Rows
          type: integer
        loss:
          anyOf:
          - type: string
          - type: 'null'
          description: What a regressor is judged by, such as `squared_error` or `quantile:0.9`.
          title: Loss
        loss_tolerance:
          anyOf:
          - type: number
          - type: 'null'
          description: A bug's own loss passes this too.
          title: Loss Tolerance
        methods:
          description: Best first.
          items:
            enum:
            - analytic
            - weighted_jaccard
            - jaccard
            - euclidean
            - tokens
            type: string
          title: Methods
          type: array
        outputs:
          anyOf:
          - items:
              $ref: '#/components/schemas/Output'
            type: array
          - type: 'null'
          description: If there are several. Each has its own classes and tolerances, and the model's
            `task` is that of the first.
          title: Outputs
        positive_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Positive Label
        refit:
          anyOf:
          - $ref: '#/components/schemas/RefitOutcome'
          - type: 'null'
        relative_tolerance:
          anyOf:
          - type: number
          - type: 'null'
          description: A share of the label. An error is a bug when it passes both tolerances.
          title: Relative Tolerance
        rows:
          title: Rows
          type: integer
        table_check:
          enum:
          - verified
          - mismatch
          - unverifiable
          title: Table Check
          type: string
        task:
          enum:
          - regression
          - binary
          - multiclass
          - ranking
          - language
          title: Task
          type: string
        threshold:
          anyOf:
          - type: number
          - type: 'null'
          title: Threshold
        tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Tolerance
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - estimator
      - task
      - rows
      - holdout_rows
      - features
      - classes
      - positive_label
      - threshold
      - tolerance
      - methods
      - table_check
      - warnings
      title: ModelResult
      type: object
    NextRows:
      description: The rows of a fix that one reviewer is to decide next.
      properties:
        rows:
          description: In the ranking's order. Empty if none is free.
          items:
            $ref: '#/components/schemas/RankedRow'
          title: Rows
          type: array
      required:
      - rows
      title: NextRows
      type: object
    NextRowsRequest:
      additionalProperties: false
      properties:
        count:
          default: 3
          description: How many rows. 0 gives back those that you have.
          maximum: 1000
          minimum: 0.0
          title: Count
          type: integer
        start:
          default: 0
          description: Pass over this many rows at the top of the ranking.
          minimum: 0.0
          title: Start
          type: integer
      title: NextRowsRequest
      type: object
    Note:
      properties:
        note:
          title: Note
          type: string
      required:
      - note
      title: Note
      type: object
    Notification:
      description: Alertmanager's webhook body, which Grafana also sends. Other fields are ignored.
      properties:
        alerts:
          items:
            $ref: '#/components/schemas/Alert'
          title: Alerts
          type: array
      required:
      - alerts
      title: Notification
      type: object
    Numbered:
      properties:
        id:
          exclusiveMaximum: 2147483648.0
          minimum: 1.0
          title: Id
          type: integer
      required:
      - id
      title: Numbered
      type: object
    Origin:
      description: What a fix or a diagnosis came from. One that goes on from a fix keeps that fix's origin.
      properties:
        alert:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of an alert.
          title: Alert
        alert_labels:
          additionalProperties:
            type: string
          default: {}
          description: Those that may say which rows it means.
          title: Alert Labels
          type: object
        alert_url:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Its `generatorURL`: where its rule is shown.'
          title: Alert Url
        check:
          anyOf:
          - type: string
          - type: 'null'
          description: That check's name.
          title: Check
        check_place:
          anyOf:
          - type: integer
          - type: 'null'
          description: Its place among the checks, from 0.
          title: Check Place
        evaluation_id:
          anyOf:
          - type: string
          - type: 'null'
          description: The evaluation in which a check failed.
          title: Evaluation Id
        fix_id:
          anyOf:
          - type: string
          - type: 'null'
          description: The fix that it goes on from.
          title: Fix Id
        search:
          anyOf:
          - type: string
          - type: 'null'
          description: The search on the page that found the bugs.
          title: Search
      title: Origin
      type: object
    Output:
      description: One of a model's several outputs, named after its column of labels.
      properties:
        classes:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - type: 'null'
          title: Classes
        loss:
          anyOf:
          - type: string
          - type: 'null'
          title: Loss
        loss_tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Loss Tolerance
        name:
          title: Name
          type: string
        positive_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Positive Label
        relative_tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Relative Tolerance
        task:
          enum:
          - regression
          - binary
          - multiclass
          - ranking
          - language
          title: Task
          type: string
        threshold:
          anyOf:
          - type: number
          - type: 'null'
          title: Threshold
        tolerance:
          anyOf:
          - type: number
          - type: 'null'
          title: Tolerance
      required:
      - name
      - task
      - classes
      - positive_label
      - threshold
      - tolerance
      - relative_tolerance
      - loss
      - loss_tolerance
      title: Output
      type: object
    Pattern:
      description: 'A value, or a range `low` to `high`, that the ranked rows share beyond chance.


        With `since`, `table_share` is its share of the changed rows.'
      properties:
        column:
          title: Column
          type: string
        count:
          title: Count
          type: integer
        high:
          title: High
        low:
          title: Low
        p_value:
          title: P Value
          type: number
        share:
          title: Share
          type: number
        table_share:
          title: Table Share
          type: number
        value:
          title: Value
      required:
      - column
      - value
      - low
      - high
      - count
      - share
      - table_share
      - p_value
      title: Pattern
      type: object
    Prediction:
      additionalProperties: true
      description: 'A row that the model was served, or else `id` and `label` alone, for an earlier row.


        Other fields are kept as columns. Of a language model, only wrong rows are kept, as bugs, and

        `span` may give their wrong words.'
      properties:
        features:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          description: By name. `null` is a gap.
          title: Features
        id:
          anyOf:
          - maxLength: 200
            minLength: 1
            type: string
          - type: 'null'
          description: For a later label.
          title: Id
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          title: Label
        prediction:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - type: 'null'
          description: The class or value that was served.
          title: Prediction
        probability:
          anyOf:
          - type: number
          - type: 'null'
          description: Of the positive class, if there are two.
          title: Probability
        served_at:
          anyOf:
          - type: string
          - type: 'null'
          description: 'ISO 8601 or Unix seconds. Default: now.'
          title: Served At
      title: Prediction
      type: object
    PredictionsRequest:
      additionalProperties: false
      properties:
        data_uri:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: 'In place of the upload: a file or a folder of Parquet parts, as a path, file://
            or s3://, under a prefix in MODELBLAME_DATA_SOURCES.'
          title: Data Uri
        id_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Id Column
        label_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Label Column
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        prediction_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Prediction Column
        predictions:
          anyOf:
          - items:
              $ref: '#/components/schemas/Prediction'
            type: array
          - type: 'null'
          description: Send this or data_uri.
          title: Predictions
        probability_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Probability Column
        served_at_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Served At Column
      required:
      - model_id
      title: PredictionsRequest
      type: object
    Problem:
      description: An error, as RFC 9457 lays it out. `detail` gives the cause and the remedy.
      properties:
        detail:
          title: Detail
          type: string
        field:
          anyOf:
          - type: string
          - type: 'null'
          title: Field
        status:
          title: Status
          type: integer
        title:
          title: Title
          type: string
        type:
          default: about:blank
          title: Type
          type: string
        value:
          title: Value
      required:
      - title
      - status
      - detail
      title: Problem
      type: object
    QueryRow:
      description: A training row of a ranker's query. Its `place` is by the model's `score`, from 1.
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        place:
          title: Place
          type: integer
        score:
          title: Score
          type: number
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - place
      - label
      - score
      title: QueryRow
      type: object
    RankedRow:
      description: A training row that is worth a look. `helps` holds ids of bugs.
      properties:
        change:
          anyOf:
          - enum:
            - added
            - removed
            - relabelled
            - edited
            type: string
          - type: 'null'
          title: Change
        doubt:
          title: Doubt
          type: number
        gain:
          anyOf:
          - type: number
          - type: 'null'
          title: Gain
        helps:
          items:
            type: string
          title: Helps
          type: array
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        output:
          anyOf:
          - type: string
          - type: 'null'
          title: Output
        query:
          anyOf:
          - $ref: '#/components/schemas/RowInQuery'
          - type: 'null'
        row:
          anyOf:
          - additionalProperties: true
            type: object
          - type: 'null'
          title: Row
        score:
          title: Score
          type: number
        spans:
          anyOf:
          - items:
              maxItems: 2
              minItems: 2
              prefixItems:
              - type: integer
              - type: integer
              type: array
            type: array
          - type: 'null'
          title: Spans
        suggested_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Suggested Label
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - score
      - gain
      - doubt
      - label
      - suggested_label
      - helps
      title: RankedRow
      type: object
    RefitOutcome:
      description: 'A refit beside its parent.


        `bugs` holds the stored bugs that either of them gets wrong, or the newest 1,000 of them. The

        counts cover them all, and `bugs_omitted` says how many are not listed.'
      properties:
        bugs:
          items:
            $ref: '#/components/schemas/BugOutcome'
          title: Bugs
          type: array
        bugs_fixed:
          title: Bugs Fixed
          type: integer
        bugs_newly_wrong:
          title: Bugs Newly Wrong
          type: integer
        bugs_omitted:
          default: 0
          title: Bugs Omitted
          type: integer
        corrections:
          title: Corrections
          type: integer
        holdout:
          anyOf:
          - $ref: '#/components/schemas/HoldoutOutcome'
          - type: 'null'
        holdout_id:
          anyOf:
          - type: string
          - type: 'null'
          title: Holdout Id
        holdout_rows_left_out:
          default: 0
          title: Holdout Rows Left Out
          type: integer
        holdout_rows_mended:
          default: 0
          title: Holdout Rows Mended
          type: integer
        learning:
          anyOf:
          - $ref: '#/components/schemas/Learning'
          - type: 'null'
        removed:
          default: 0
          title: Removed
          type: integer
        retrained:
          default: whole
          enum:
          - whole
          - last_layer
          title: Retrained
          type: string
        rewritten:
          default: 0
          title: Rewritten
          type: integer
        scaled:
          default: 0
          title: Scaled
          type: integer
        weighted:
          default: 0
          title: Weighted
          type: integer
      required:
      - corrections
      - bugs_fixed
      - bugs_newly_wrong
      - bugs
      - holdout
      title: RefitOutcome
      type: object
    RegistrationForm:
      additionalProperties: false
      properties:
        base_model:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          description: The network before its fine-tuning. It judges the labels better, and tells what
            a language model said already. An adapter needs it.
          title: Base Model
        carry_reviews:
          default: true
          description: False starts the version without the earlier ones' reviews and repairs.
          title: Carry Reviews
          type: boolean
        classes:
          default: []
          description: The labels in order, for a model that knows its classes only as integers.
          items:
            type: string
          title: Classes
          type: array
        feature_columns:
          default: []
          description: 'Default: the names that the model was fitted with, else every other column.'
          items:
            maxLength: 1000
            minLength: 1
            type: string
          title: Feature Columns
          type: array
        group_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          description: 'A ranker needs it: the column that names each row''s query.'
          title: Group Column
        holdout_data:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          title: Holdout Data
        holdout_data_uri:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: 'In place of the upload: a file or a folder of Parquet parts, as a path, file://
            or s3://, under a prefix in MODELBLAME_DATA_SOURCES.'
          title: Holdout Data Uri
        id_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          description: 'Default: a row''s id is its position.'
          title: Id Column
        label_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          description: Required, unless `label_columns` is. For a language model, the default is `completion`,
            or else `messages`.
          title: Label Column
        label_columns:
          default: []
          description: One for each of several outputs, in the order that the model has them.
          items:
            maxLength: 1000
            minLength: 1
            type: string
          title: Label Columns
          type: array
        loss:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Regression: the loss to judge it by, such as `absolute_error` or `quantile:0.9`.
            Default: the one that the model records, or else squared error.'
          title: Loss
        loss_tolerance:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the loss of one row that makes it a bug.'
          title: Loss Tolerance
        model:
          description: 'joblib, skops or torch.save, a boosting library''s own format, or a folder as
            a zip or tar: a `transformers` classifier, a causal language model, or a PEFT adapter of one.'
          format: binary
          title: Model
          type: string
        name:
          maxLength: 100
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
          title: Name
          type: string
        positive_label:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Default: the second class.'
          title: Positive Label
        relative_tolerance:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the share of the label that makes an error a bug, such as 0.1. With
            `tolerance` too, a bug passes both.'
          title: Relative Tolerance
        runtime:
          anyOf:
          - maxLength: 100
            pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
            type: string
          - type: 'null'
          description: Only workers of this runtime serve the model.
          title: Runtime
        threshold:
          anyOf:
          - exclusiveMaximum: 1.0
            exclusiveMinimum: 0.0
            type: number
          - type: 'null'
          description: The probability from which the positive label is predicted.
          title: Threshold
        tolerance:
          anyOf:
          - minimum: 0.0
            type: number
          - type: 'null'
          description: 'Regression: the error that makes a bug. With no tolerance, the model''s typical
            training error.'
          title: Tolerance
        training_data:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          description: Parquet, CSV, JSON Lines or xlsx. Send this or training_data_uri.
          title: Training Data
        training_data_uri:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: 'In place of the upload: a file or a folder of Parquet parts, as a path, file://
            or s3://, under a prefix in MODELBLAME_DATA_SOURCES.'
          title: Training Data Uri
        weight_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Weight Column
      required:
      - name
      - model
      title: RegistrationForm
      type: object
    RegistryEvent:
      description: A registry webhook. Its other fields are ignored.
      properties:
        action:
          title: Action
          type: string
        data:
          additionalProperties: true
          title: Data
          type: object
        entity:
          title: Entity
          type: string
      required:
      - entity
      - action
      - data
      title: RegistryEvent
      type: object
    Repair:
      additionalProperties: false
      description: A condition and exactly one action.
      properties:
        add:
          additionalProperties:
            type: number
          default: {}
          description: By column, an amount to add. It may come with `scale`, and follows it.
          title: Add
          type: object
        deduplicate:
          default: false
          description: Remove each row whose features and label repeat another's, keeping one.
          title: Deduplicate
          type: boolean
        fill:
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: By column, the value that the rows get. null empties the cells.
          title: Fill
          type: object
        recode:
          additionalProperties:
            items:
              $ref: '#/components/schemas/ValueChange'
            type: array
          default: {}
          description: By column. All are made at once, so two values can swap.
          title: Recode
          type: object
        relabel:
          default: []
          description: All are made at once, so two labels can swap.
          items:
            $ref: '#/components/schemas/LabelChange'
          title: Relabel
          type: array
        remove:
          default: false
          title: Remove
          type: boolean
        replace:
          default: []
          description: 'A language model''s: edits to the completions. All are made at once, wherever
            their words stand.'
          items:
            $ref: '#/components/schemas/TextChange'
          maxItems: 1000
          title: Replace
          type: array
        reviews:
          default: []
          description: New labels for just these rows, which must meet `where`. A person's review outranks
            them.
          items:
            $ref: '#/components/schemas/RowLabel'
          maxItems: 20000
          title: Reviews
          type: array
        scale:
          additionalProperties:
            type: number
          default: {}
          description: By column, a factor. A regressor's label may be one.
          title: Scale
          type: object
        shift_labels:
          default: 0
          description: Each row takes the label of the row this many places before it, among those that
            meet `where`; after it, if negative. Rows with no label to take are removed.
          exclusiveMaximum: 2147483648.0
          exclusiveMinimum: -2147483648.0
          title: Shift Labels
          type: integer
        swap:
          default: []
          description: Two columns, whose values change places.
          items:
            type: string
          title: Swap
          type: array
        weight:
          default: 0.0
          description: A factor for the rows' weights in training.
          maximum: 1000000.0
          minimum: 0.0
          title: Weight
          type: number
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          description: Judged on the registered table. `{}` is every row.
          title: Where
          type: object
      required:
      - where
      title: Repair
      type: object
    RestoreRequest:
      additionalProperties: false
      properties:
        holdout_id:
          maxLength: 200
          minLength: 1
          title: Holdout Id
          type: string
      required:
      - holdout_id
      title: RestoreRequest
      type: object
    Review:
      description: A person's decision on a training row. Equal labels mean that the old one was confirmed.
      properties:
        carried:
          default: false
          description: It came from an earlier version, by row identity.
          title: Carried
          type: boolean
        created_at:
          format: date-time
          title: Created At
          type: string
        id:
          title: Id
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        model_id:
          description: The version that it was made on.
          title: Model Id
          type: string
        old_label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Old Label
        output:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Of several: the one that the labels are of.'
          title: Output
        remove:
          default: false
          description: The row is left out. Its label stays as it was.
          title: Remove
          type: boolean
        reviewer:
          title: Reviewer
          type: string
        training_id:
          title: Training Id
          type: string
        undone_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Undone At
        undone_by:
          anyOf:
          - type: string
          - type: 'null'
          title: Undone By
      required:
      - id
      - model_id
      - training_id
      - old_label
      - label
      - reviewer
      - created_at
      - undone_at
      - undone_by
      title: Review
      type: object
    ReviewPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Review'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: ReviewPage
      type: object
    ReviewsRequest:
      additionalProperties: false
      properties:
        decisions:
          items:
            $ref: '#/components/schemas/Decision'
          minItems: 1
          title: Decisions
          type: array
      required:
      - decisions
      title: ReviewsRequest
      type: object
    RowInQuery:
      description: 'The query of a ranked row, which stands at `place` of its `size` rows.


        Of a long query, `rows` has only the first ones and those around the ranked row.'
      properties:
        id:
          title: Id
          type: string
        place:
          title: Place
          type: integer
        rows:
          items:
            $ref: '#/components/schemas/QueryRow'
          title: Rows
          type: array
        size:
          title: Size
          type: integer
      required:
      - id
      - size
      - place
      - rows
      title: RowInQuery
      type: object
    RowLabel:
      additionalProperties: false
      properties:
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Label
        training_id:
          title: Training Id
          type: string
      required:
      - training_id
      - label
      title: RowLabel
      type: object
    RuleCheck:
      additionalProperties: false
      description: The rows that meet `where` must get a certain prediction.
      properties:
        generate:
          anyOf:
          - maximum: 1000000
            minimum: 1.0
            type: integer
          - type: 'null'
          description: Run on this many inputs mixed from holdout rows.
          title: Generate
        kind:
          const: rule
          title: Kind
          type: string
        max_failures:
          default: 0
          minimum: 0.0
          title: Max Failures
          type: integer
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        prediction:
          anyOf:
          - $ref: '#/components/schemas/Bounds'
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Prediction
        stretch:
          default: false
          description: Report it, but never fail for it.
          title: Stretch
          type: boolean
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take the rows that meet all of these.
          title: Where
          type: object
      required:
      - name
      - kind
      - prediction
      title: RuleCheck
      type: object
    SettingChange:
      properties:
        after:
          title: After
        before:
          title: Before
      required:
      - before
      - after
      title: SettingChange
      type: object
    SliceCheck:
      additionalProperties: false
      description: A metric on some of the holdout must stay within bounds.
      properties:
        kind:
          const: slice
          title: Kind
          type: string
        max:
          anyOf:
          - type: number
          - type: 'null'
          title: Max
        metric:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Default: accuracy, or mean_absolute_error.'
          title: Metric
        min:
          anyOf:
          - type: number
          - type: 'null'
          title: Min
        name:
          maxLength: 200
          minLength: 1
          title: Name
          type: string
        stretch:
          default: false
          description: Report it, but never fail for it.
          title: Stretch
          type: boolean
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: Take the rows that meet all of these.
          title: Where
          type: object
      required:
      - name
      - kind
      title: SliceCheck
      type: object
    StoredBug:
      description: A reported bug, as one version of its model sees it.
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        features:
          additionalProperties: true
          title: Features
          type: object
        id:
          title: Id
          type: string
        label:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          - type: 'null'
          description: Null for a language model's bug with only a `span`.
          title: Label
        model_id:
          title: Model Id
          type: string
        output:
          anyOf:
          - type: string
          - type: 'null'
          description: What a language model said, as reported.
          title: Output
        prediction:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          - additionalProperties:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          - type: 'null'
          description: Null until a worker has run this version on it.
          title: Prediction
        problem:
          anyOf:
          - type: string
          - type: 'null'
          description: Why it is unusable.
          title: Problem
        reporter:
          title: Reporter
          type: string
        span:
          anyOf:
          - type: string
          - type: 'null'
          description: The wrong words in that.
          title: Span
        status:
          description: '`fixed`: this version gets it right. `unusable`: it cannot take this input.'
          enum:
          - open
          - fixed
          - closed
          - unusable
          title: Status
          type: string
      required:
      - id
      - model_id
      - status
      - features
      - label
      - prediction
      - problem
      - reporter
      - created_at
      title: StoredBug
      type: object
    StoredBugPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/StoredBug'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: StoredBugPage
      type: object
    StoredRepair:
      description: A person's decision on a group of training rows. It has one action.
      properties:
        add:
          additionalProperties:
            type: number
          default: {}
          description: By column, an amount to add. It may come with `scale`, and follows it.
          title: Add
          type: object
        carried:
          default: false
          description: It came from an earlier version, by row identity.
          title: Carried
          type: boolean
        created_at:
          format: date-time
          title: Created At
          type: string
        deduplicate:
          default: false
          description: Remove each row whose features and label repeat another's, keeping one.
          title: Deduplicate
          type: boolean
        fill:
          additionalProperties:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          default: {}
          description: By column, the value that the rows get. null empties the cells.
          title: Fill
          type: object
        id:
          title: Id
          type: string
        model_id:
          description: The version that it was made on.
          title: Model Id
          type: string
        recode:
          additionalProperties:
            items:
              $ref: '#/components/schemas/ValueChange'
            type: array
          default: {}
          description: By column. All are made at once, so two values can swap.
          title: Recode
          type: object
        relabel:
          default: []
          description: All are made at once, so two labels can swap.
          items:
            $ref: '#/components/schemas/LabelChange'
          title: Relabel
          type: array
        remove:
          default: false
          title: Remove
          type: boolean
        replace:
          default: []
          description: 'A language model''s: edits to the completions. All are made at once, wherever
            their words stand.'
          items:
            $ref: '#/components/schemas/TextChange'
          maxItems: 1000
          title: Replace
          type: array
        reviewer:
          title: Reviewer
          type: string
        reviews:
          default: []
          description: New labels for just these rows, which must meet `where`. A person's review outranks
            them.
          items:
            $ref: '#/components/schemas/RowLabel'
          maxItems: 20000
          title: Reviews
          type: array
        rows:
          description: How many rows it changes or removes.
          title: Rows
          type: integer
        scale:
          additionalProperties:
            type: number
          default: {}
          description: By column, a factor. A regressor's label may be one.
          title: Scale
          type: object
        shift_labels:
          default: 0
          description: Each row takes the label of the row this many places before it, among those that
            meet `where`; after it, if negative. Rows with no label to take are removed.
          exclusiveMaximum: 2147483648.0
          exclusiveMinimum: -2147483648.0
          title: Shift Labels
          type: integer
        swap:
          default: []
          description: Two columns, whose values change places.
          items:
            type: string
          title: Swap
          type: array
        undone_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Undone At
        undone_by:
          anyOf:
          - type: string
          - type: 'null'
          title: Undone By
        weight:
          default: 0.0
          description: A factor for the rows' weights in training.
          maximum: 1000000.0
          minimum: 0.0
          title: Weight
          type: number
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          title: Where
          type: object
      required:
      - id
      - model_id
      - where
      - rows
      - reviewer
      - created_at
      - undone_at
      - undone_by
      title: StoredRepair
      type: object
    StoredRepairPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/StoredRepair'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: StoredRepairPage
      type: object
    Suite:
      additionalProperties: false
      properties:
        checks:
          default: []
          items:
            discriminator:
              mapping:
                examples: '#/components/schemas/ExamplesCheck'
                gap: '#/components/schemas/GapCheck'
                invariant: '#/components/schemas/InvariantCheck'
                rule: '#/components/schemas/RuleCheck'
                slice: '#/components/schemas/SliceCheck'
              propertyName: kind
            oneOf:
            - $ref: '#/components/schemas/ExamplesCheck'
            - $ref: '#/components/schemas/SliceCheck'
            - $ref: '#/components/schemas/GapCheck'
            - $ref: '#/components/schemas/InvariantCheck'
            - $ref: '#/components/schemas/RuleCheck'
          maxItems: 1000
          title: Checks
          type: array
        group_column:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Rows that belong together: a query''s results, or one user''s rows.'
          title: Group Column
        k:
          default: 10
          description: The K of precision at K, within each group.
          minimum: 1.0
          title: K
          type: integer
        report_bugs:
          default: false
          description: Store failed checks' failing rows as bugs.
          title: Report Bugs
          type: boolean
        seed:
          default: 0
          exclusiveMaximum: 2147483648.0
          minimum: 0.0
          title: Seed
          type: integer
        time_column:
          anyOf:
          - type: string
          - type: 'null'
          description: The holdout should come later in it.
          title: Time Column
      title: Suite
      type: object
    SyncRequest:
      additionalProperties: false
      properties:
        model_id:
          anyOf:
          - description: '`name:version`, a name for its newest registration, or an MLflow URI.'
            maxLength: 500
            minLength: 1
            type: string
          - type: 'null'
          description: Link a project of production predictions to this model.
          title: Model Id
        project:
          exclusiveMaximum: 2147483648.0
          minimum: 1.0
          title: Project
          type: integer
      required:
      - project
      title: SyncRequest
      type: object
    TasksRequest:
      additionalProperties: false
      properties:
        show_suggestion:
          default: false
          description: Preselect the suggested label. It sways reviewers.
          title: Show Suggestion
          type: boolean
      title: TasksRequest
      type: object
    TextChange:
      additionalProperties: false
      properties:
        new_text:
          description: Empty to delete them.
          title: New Text
          type: string
        text:
          description: Whole words, in their own letter case.
          minLength: 1
          title: Text
          type: string
      required:
      - text
      - new_text
      title: TextChange
      type: object
    Todo:
      description: Something on one version that waits for a person.
      properties:
        alert:
          anyOf:
          - type: string
          - type: 'null'
          description: The name of the alert that started that job.
          title: Alert
        count:
          title: Count
          type: integer
        created_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          description: When that job was asked for.
          title: Created At
        job_id:
          anyOf:
          - type: string
          - type: 'null'
          description: The diagnosis, evaluation or fix to open.
          title: Job Id
        kind:
          description: New `causes`, failed `checks`, `rows` to review, open `bugs`, or decisions that
            await a `refit`.
          enum:
          - causes
          - checks
          - rows
          - bugs
          - refit
          title: Kind
          type: string
        summary:
          title: Summary
          type: string
      required:
      - kind
      - count
      - summary
      title: Todo
      type: object
    TodoPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Todo'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: TodoPage
      type: object
    Token:
      properties:
        created_at:
          format: date-time
          title: Created At
          type: string
        name:
          title: Name
          type: string
        revoked_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Revoked At
        role:
          enum:
          - reporter
          - reviewer
          - admin
          title: Role
          type: string
        token:
          anyOf:
          - type: string
          - type: 'null'
          description: The secret. It is shown once, when it is made.
          title: Token
      required:
      - name
      - role
      - created_at
      - revoked_at
      title: Token
      type: object
    TokenPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/Token'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: TokenPage
      type: object
    TokenRequest:
      additionalProperties: false
      properties:
        name:
          maxLength: 100
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]*$
          title: Name
          type: string
        role:
          enum:
          - reporter
          - reviewer
          - admin
          title: Role
          type: string
      required:
      - name
      - role
      title: TokenRequest
      type: object
    TrafficChoice:
      additionalProperties: false
      properties:
        where:
          anyOf:
          - additionalProperties:
              anyOf:
              - $ref: '#/components/schemas/Bounds'
              - items:
                  anyOf:
                  - type: boolean
                  - type: integer
                  - type: number
                  - type: string
                  - type: 'null'
                type: array
              - type: boolean
              - type: integer
              - type: number
              - type: string
              - type: 'null'
            type: object
          - type: 'null'
          description: 'Take the served rows that meet these. It may name `served_at`, `label`, `prediction`,
            features and other columns. Left out: the newest week of traffic.'
          title: Where
      title: TrafficChoice
      type: object
    TrafficForm:
      additionalProperties: false
      properties:
        data:
          anyOf:
          - format: binary
            type: string
          - type: 'null'
          description: Parquet, CSV, JSON Lines or xlsx. Send this or data_uri.
          title: Data
        data_uri:
          anyOf:
          - maxLength: 2000
            type: string
          - type: 'null'
          description: 'In place of the upload: a file or a folder of Parquet parts, as a path, file://
            or s3://, under a prefix in MODELBLAME_DATA_SOURCES.'
          title: Data Uri
        id_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Id Column
        label_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Label Column
        model_id:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
        prediction_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Prediction Column
        probability_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Probability Column
        served_at_column:
          anyOf:
          - maxLength: 1000
            minLength: 1
            type: string
          - type: 'null'
          title: Served At Column
      required:
      - model_id
      title: TrafficForm
      type: object
    TrafficPeriod:
      description: The traffic of an hour or a day. A figure is null if no row has what it needs.
      properties:
        class_shares:
          anyOf:
          - additionalProperties:
              type: number
            type: object
          - type: 'null'
          description: How often each is predicted.
          title: Class Shares
        coverage:
          anyOf:
          - type: number
          - type: 'null'
          description: 'For a quantile: the share of labels at or under their predictions.'
          title: Coverage
        error_rate:
          anyOf:
          - type: number
          - type: 'null'
          description: The share of labelled rows that are wrong.
          title: Error Rate
        labelled_rows:
          title: Labelled Rows
          type: integer
        loss:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean over the labelled rows. See `loss_name`.
          title: Loss
        mean_prediction:
          anyOf:
          - type: number
          - type: 'null'
          description: The mean value. For two classes, the mean probability of the positive one, where
            a row without a probability counts as 0 or 1. Null for more classes.
          title: Mean Prediction
        rows:
          title: Rows
          type: integer
        start:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          description: In UTC. Null for the total.
          title: Start
      required:
      - start
      - rows
      - labelled_rows
      - mean_prediction
      - loss
      - error_rate
      - class_shares
      title: TrafficPeriod
      type: object
    TrafficReport:
      description: What became of one batch of traffic.
      properties:
        added:
          description: How many of them are new.
          title: Added
          type: integer
        bug_ids:
          description: The bugs that were kept, new or not.
          items:
            type: string
          title: Bug Ids
          type: array
        labels:
          description: How many earlier rows it gave a label.
          title: Labels
          type: integer
        model_id:
          title: Model Id
          type: string
        rows:
          description: How many served rows the batch held.
          title: Rows
          type: integer
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - model_id
      - bug_ids
      - added
      - warnings
      - rows
      - labels
      title: TrafficReport
      type: object
    TrafficSummary:
      description: The rows that a model was served, by hour or by day.
      properties:
        by:
          enum:
          - hour
          - day
          title: By
          type: string
        loss_name:
          description: The model's own, such as `mean_squared_error`, `mean_pinball_loss` or `log_loss`;
            or `error_rate` for a classifier whose labelled rows have no probability.
          title: Loss Name
          type: string
        model_id:
          description: The version whose classes and tolerances were used.
          title: Model Id
          type: string
        periods:
          description: Those that have rows, oldest first.
          items:
            $ref: '#/components/schemas/TrafficPeriod'
          title: Periods
          type: array
        total:
          $ref: '#/components/schemas/TrafficPeriod'
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - model_id
      - by
      - loss_name
      - total
      - periods
      - warnings
      title: TrafficSummary
      type: object
    TrafficUsed:
      description: 'The served rows that a result is about: `rows` of them meet `where`.


        `sampled` of those were read, and `labelled` of these have a label. `compared` counts the rows

        of earlier traffic and of other segments that were read beside them.'
      properties:
        compared:
          title: Compared
          type: integer
        first_served_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: First Served At
        labelled:
          title: Labelled
          type: integer
        last_served_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Last Served At
        rows:
          title: Rows
          type: integer
        sampled:
          title: Sampled
          type: integer
        where:
          additionalProperties:
            anyOf:
            - $ref: '#/components/schemas/Bounds'
            - items:
                anyOf:
                - type: boolean
                - type: integer
                - type: number
                - type: string
                - type: 'null'
              type: array
            - type: boolean
            - type: integer
            - type: number
            - type: string
            - type: 'null'
          title: Where
          type: object
      required:
      - where
      - rows
      - sampled
      - labelled
      - compared
      - first_served_at
      - last_served_at
      title: TrafficUsed
      type: object
    TransferJob:
      description: Something sent to, or fetched from, MLflow or Label Studio.
      properties:
        action:
          enum:
          - log_fix
          - register_version
          - send_tasks
          - sync
          title: Action
          type: string
        created_at:
          format: date-time
          title: Created At
          type: string
        error:
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        finished_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Finished At
        id:
          title: Id
          type: string
        model_id:
          title: Model Id
          type: string
        progress:
          description: The share of the work that is done, from 0 to 1.
          title: Progress
          type: number
        result:
          anyOf:
          - $ref: '#/components/schemas/TransferResult'
          - type: 'null'
        stage:
          anyOf:
          - type: string
          - type: 'null'
          description: What the job is doing or waiting for.
          title: Stage
        started_at:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
          title: Started At
        status:
          enum:
          - queued
          - running
          - succeeded
          - failed
          - cancelled
          title: Status
          type: string
      required:
      - id
      - status
      - progress
      - stage
      - created_at
      - started_at
      - finished_at
      - error
      - model_id
      - action
      - result
      title: TransferJob
      type: object
    TransferJobPage:
      properties:
        items:
          items:
            $ref: '#/components/schemas/TransferJob'
          title: Items
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
          title: Next
        previous:
          anyOf:
          - type: string
          - type: 'null'
          title: Previous
        total:
          anyOf:
          - type: integer
          - type: 'null'
          description: How many items the whole list has. Only bugs are counted, and of a search, 1,000.
          title: Total
      required:
      - items
      - next
      - previous
      - total
      title: TransferJobPage
      type: object
    TransferResult:
      properties:
        count:
          default: 0
          description: The tasks, reviews or bugs that were added or changed.
          title: Count
          type: integer
        project:
          anyOf:
          - type: integer
          - type: 'null'
          description: The Label Studio project.
          title: Project
        source:
          anyOf:
          - type: string
          - type: 'null'
          description: The MLflow version that was made.
          title: Source
        summary:
          title: Summary
          type: string
        url:
          anyOf:
          - type: string
          - type: 'null'
          description: Where to see it on the outside server.
          title: Url
        warnings:
          items:
            type: string
          title: Warnings
          type: array
      required:
      - summary
      title: TransferResult
      type: object
    Triage:
      description: The likeliest cause of a bug. The counts are of training rows near it.
      properties:
        evidence:
          title: Evidence
          type: string
        near_ids:
          items:
            type: string
          title: Near Ids
          type: array
        near_rows:
          title: Near Rows
          type: integer
        near_with_label:
          title: Near With Label
          type: integer
        near_with_prediction:
          title: Near With Prediction
          type: integer
        reading:
          enum:
          - wrong_labels
          - outside_data
          - undecided
          - supported
          - base_model
          title: Reading
          type: string
      required:
      - reading
      - evidence
      - near_rows
      - near_with_label
      - near_with_prediction
      - near_ids
      title: Triage
      type: object
    ValueChange:
      additionalProperties: false
      properties:
        new_value:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: New Value
        value:
          anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
          title: Value
      required:
      - value
      - new_value
      title: ValueChange
      type: object
    Verification:
      description: 'What really happened on retraining.


        When `reproduced` is false, "before" is a refit on unchanged labels, not the model itself.

        `holds_under_fresh_seed` is null unless a search ran and training is random.

        `false_alarm_rate` bounds how often the noise of training alone makes `beats_controls` true.

        `bugs_fixed` counts what this fix adds to the standing decisions, and `bugs_right` both.'
      properties:
        beats_controls:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Beats Controls
        bugs:
          items:
            $ref: '#/components/schemas/BugOutcome'
          title: Bugs
          type: array
        bugs_fixed:
          title: Bugs Fixed
          type: integer
        bugs_right:
          anyOf:
          - type: integer
          - type: 'null'
          title: Bugs Right
        checks:
          items:
            $ref: '#/components/schemas/CheckOutcome'
          title: Checks
          type: array
        control_losses:
          items:
            type: number
          title: Control Losses
          type: array
        false_alarm_rate:
          anyOf:
          - type: number
          - type: 'null'
          title: False Alarm Rate
        gap:
          anyOf:
          - $ref: '#/components/schemas/Gap'
          - type: 'null'
        holdout:
          anyOf:
          - $ref: '#/components/schemas/HoldoutOutcome'
          - type: 'null'
        holds_under_fresh_seed:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Holds Under Fresh Seed
        loss_after:
          title: Loss After
          type: number
        loss_before:
          title: Loss Before
          type: number
        refits:
          title: Refits
          type: integer
        reproduced:
          title: Reproduced
          type: boolean
        retrained:
          default: whole
          enum:
          - whole
          - last_layer
          title: Retrained
          type: string
      required:
      - loss_before
      - loss_after
      - bugs_fixed
      - bugs
      - beats_controls
      - control_losses
      - holdout
      - reproduced
      - refits
      title: Verification
      type: object
  securitySchemes:
    bearer:
      scheme: bearer
      type: http
info:
  description: '`git blame` for wrong predictions: find the training rows whose labels are responsible.'
  title: modelblame
  version: 0.1.0
openapi: 3.1.0
paths:
  /healthz:
    get:
      deprecated: false
      operationId: health
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      summary: The process is alive
      tags:
      - health
  /metrics:
    get:
      deprecated: false
      operationId: metrics
      responses:
        '200':
          content:
            text/plain: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Prometheus metrics
      tags:
      - health
      x-role: reporter
  /readyz:
    get:
      deprecated: false
      operationId: readiness
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: OK
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      summary: The database and Redis answer
      tags:
      - health
  /v1/bugs:
    get:
      deprecated: false
      operationId: list_bugs
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: status
        required: false
        schema:
          anyOf:
          - enum:
            - open
            - fixed
            - closed
            - unusable
            type: string
          - type: 'null'
          title: Status
      - description: Words that a bug must all have, in its id, label, prediction or values. `age 47`
          looks for 47 in the column age. The bug with exactly this id comes first.
        in: query
        name: search
        required: false
        schema:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          description: Words that a bug must all have, in its id, label, prediction or values. `age 47`
            looks for 47 in the column age. The bug with exactly this id comes first.
          title: Search
      - description: '`name:version`, a name for its newest registration, or an MLflow URI.'
        in: query
        name: model_id
        required: true
        schema:
          description: '`name:version`, a name for its newest registration, or an MLflow URI.'
          maxLength: 500
          minLength: 1
          title: Model Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredBugPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List a model's bugs, newest first. The model may be named by a registry's URI
      tags:
      - bugs
      x-role: reviewer
    post:
      deprecated: false
      operationId: report_bugs
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BugsRequest'
        required: true
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/BugReport'
          description: Created
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Store bugs. The same id twice is one bug
      tags:
      - bugs
      x-role: reporter
  /v1/callbacks:
    get:
      deprecated: false
      operationId: list_callbacks
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallbackJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List callbacks, newest first
      tags:
      - callbacks
      x-role: admin
  /v1/callbacks/{id}:
    delete:
      deprecated: false
      operationId: delete_callback
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one callback
      tags:
      - callbacks
      x-role: admin
    get:
      deprecated: false
      operationId: get_callback
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallbackJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one callback
      tags:
      - callbacks
      x-role: admin
  /v1/callbacks/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_callback
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/CallbackJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one callback
      tags:
      - callbacks
      x-role: admin
  /v1/comparisons:
    get:
      deprecated: false
      operationId: list_comparisons
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List comparisons, newest first
      tags:
      - comparisons
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_comparison
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ComparisonRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Compare the methods by retraining, on errors drawn from the holdout
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}:
    delete:
      deprecated: false
      operationId: delete_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one comparison
      tags:
      - comparisons
      x-role: admin
    get:
      deprecated: false
      operationId: get_comparison
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one comparison
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ComparisonJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one comparison
      tags:
      - comparisons
      x-role: reviewer
  /v1/comparisons/{id}/plot:
    get:
      deprecated: false
      operationId: plot_comparison
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      - in: query
        name: format
        required: false
        schema:
          default: svg
          enum:
          - svg
          - png
          title: Format
          type: string
      responses:
        '200':
          content:
            image/png: {}
            image/svg+xml: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Plot the drop in loss against the budget
      tags:
      - comparisons
      x-role: reviewer
  /v1/diagnoses:
    get:
      deprecated: false
      operationId: list_diagnoses
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiagnosisJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List diagnoses, newest first
      tags:
      - diagnoses
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_diagnosis
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DiagnosisRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiagnosisJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Name the groups of training rows that are at fault, and prove their repairs
      tags:
      - diagnoses
      x-role: reviewer
  /v1/diagnoses/{id}:
    delete:
      deprecated: false
      operationId: delete_diagnosis
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one diagnosis
      tags:
      - diagnoses
      x-role: admin
    get:
      deprecated: false
      operationId: get_diagnosis
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiagnosisJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one diagnosis
      tags:
      - diagnoses
      x-role: reviewer
  /v1/diagnoses/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_diagnosis
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DiagnosisJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one diagnosis
      tags:
      - diagnoses
      x-role: reviewer
  /v1/diagnoses/{id}/plot:
    get:
      deprecated: false
      operationId: plot_diagnosis
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      - in: query
        name: format
        required: false
        schema:
          default: svg
          enum:
          - svg
          - png
          title: Format
          type: string
      responses:
        '200':
          content:
            image/png: {}
            image/svg+xml: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Plot each cause's rows against the others
      tags:
      - diagnoses
      x-role: reviewer
  /v1/evaluations:
    get:
      deprecated: false
      operationId: list_evaluations
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EvaluationJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List evaluations, newest first
      tags:
      - evaluations
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_evaluation
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/EvaluationRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EvaluationJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Measure a model on its holdout, and run checks
      tags:
      - evaluations
      x-role: reviewer
  /v1/evaluations/{id}:
    delete:
      deprecated: false
      operationId: delete_evaluation
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one evaluation
      tags:
      - evaluations
      x-role: admin
    get:
      deprecated: false
      operationId: get_evaluation
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EvaluationJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one evaluation
      tags:
      - evaluations
      x-role: reviewer
  /v1/evaluations/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_evaluation
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EvaluationJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one evaluation
      tags:
      - evaluations
      x-role: reviewer
  /v1/evaluations/{id}/plot:
    get:
      deprecated: false
      operationId: plot_evaluation
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      - in: query
        name: format
        required: false
        schema:
          default: svg
          enum:
          - svg
          - png
          title: Format
          type: string
      responses:
        '200':
          content:
            image/png: {}
            image/svg+xml: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Plot the confusion matrix and the curves, or a regressor's predictions
      tags:
      - evaluations
      x-role: reviewer
  /v1/fixes:
    get:
      deprecated: false
      operationId: list_fixes
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List fixes, newest first
      tags:
      - fixes
      x-role: reviewer
    post:
      deprecated: false
      operationId: request_fix
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/FixRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Rank the training rows whose labels are responsible for some bugs
      tags:
      - fixes
      x-role: reviewer
  /v1/fixes/{id}:
    delete:
      deprecated: false
      operationId: delete_fix
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one fix
      tags:
      - fixes
      x-role: admin
    get:
      deprecated: false
      operationId: get_fix
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one fix
      tags:
      - fixes
      x-role: reviewer
  /v1/fixes/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_fix
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/FixJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one fix
      tags:
      - fixes
      x-role: reviewer
  /v1/fixes/{id}/label-studio:
    post:
      deprecated: false
      operationId: send_fix_to_label_studio
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TasksRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Send a fix's rows to the model's project as tasks. No row is sent twice
      tags:
      - transfers
      x-role: reviewer
  /v1/fixes/{id}/mlflow:
    post:
      deprecated: false
      operationId: log_fix_in_mlflow
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Log a fix to the run that trained its model
      tags:
      - transfers
      x-role: admin
  /v1/fixes/{id}/next-rows:
    post:
      deprecated: false
      description: <br/>They replace the rows that you had of this version. Anyone may still decide any
        row.
      operationId: reserve_next_rows
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NextRowsRequest'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NextRows'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Get a fix's next undecided rows, which no other reviewer is given for five minutes
      tags:
      - team
      x-role: reviewer
  /v1/holdouts:
    get:
      deprecated: false
      operationId: list_holdouts
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List holdouts, newest first
      tags:
      - holdouts
      x-role: admin
  /v1/holdouts/{id}:
    delete:
      deprecated: false
      operationId: delete_holdout
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one holdout
      tags:
      - holdouts
      x-role: admin
    get:
      deprecated: false
      operationId: get_holdout
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one holdout
      tags:
      - holdouts
      x-role: admin
  /v1/holdouts/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_holdout
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one holdout
      tags:
      - holdouts
      x-role: admin
  /v1/hooks/alertmanager:
    post:
      deprecated: false
      operationId: receive_alerts
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Notification'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AlertOutcome'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Start one fix for each firing alert that has the label model_id
      tags:
      - hooks
      x-role: reporter
  /v1/hooks/label-studio:
    post:
      deprecated: false
      operationId: receive_label_studio_event
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AnnotationEvent'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read a task's annotations. The webhook's own credential stands in for a token
      tags:
      - hooks
      x-role: reviewer
  /v1/hooks/mlflow:
    post:
      deprecated: false
      operationId: receive_mlflow_event
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RegistryEvent'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Note'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Import a new model version. MLflow's signature stands in for a token
      tags:
      - hooks
      x-role: admin
  /v1/label-studio/sync:
    post:
      deprecated: false
      operationId: sync_label_studio
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SyncRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read all of a project's annotations, which recovers those that its webhook missed
      tags:
      - transfers
      x-role: reviewer
  /v1/models:
    get:
      deprecated: false
      operationId: list_models
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: name
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Name
      - description: List only the model that this URI stands for.
        in: query
        name: source
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: List only the model that this URI stands for.
          title: Source
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List models, newest first
      tags:
      - models
      x-role: reporter
    post:
      deprecated: false
      operationId: register_model
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      requestBody:
        content:
          multipart/form-data:
            encoding:
              classes:
                allowReserved: false
                explode: true
                style: form
              feature_columns:
                allowReserved: false
                explode: true
                style: form
              label_columns:
                allowReserved: false
                explode: true
                style: form
            schema:
              $ref: '#/components/schemas/RegistrationForm'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Register a fitted model with the table that it was trained on
      tags:
      - models
      x-role: admin
  /v1/models/{id}:
    delete:
      deprecated: false
      operationId: delete_model
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one version, with its files, reviews and jobs
      tags:
      - models
      x-role: admin
    get:
      deprecated: false
      operationId: get_model
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one model
      tags:
      - models
      x-role: reporter
  /v1/models/{id}/bugs:
    get:
      deprecated: false
      operationId: list_model_bugs
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: status
        required: false
        schema:
          anyOf:
          - enum:
            - open
            - fixed
            - closed
            - unusable
            type: string
          - type: 'null'
          title: Status
      - description: Words that a bug must all have, in its id, label, prediction or values. `age 47`
          looks for 47 in the column age. The bug with exactly this id comes first.
        in: query
        name: search
        required: false
        schema:
          anyOf:
          - maxLength: 200
            type: string
          - type: 'null'
          description: Words that a bug must all have, in its id, label, prediction or values. `age 47`
            looks for 47 in the column age. The bug with exactly this id comes first.
          title: Search
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredBugPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List a model's bugs, newest first
      tags:
      - bugs
      x-role: reviewer
  /v1/models/{id}/bugs/{bug_id}:
    delete:
      deprecated: false
      operationId: delete_bug
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: bug_id
        required: true
        schema:
          title: Bug Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one bug, for every version
      tags:
      - bugs
      x-role: admin
    get:
      deprecated: false
      operationId: get_bug
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: bug_id
        required: true
        schema:
          title: Bug Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredBug'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one bug
      tags:
      - bugs
      x-role: reviewer
    patch:
      deprecated: false
      operationId: change_bug
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: bug_id
        required: true
        schema:
          title: Bug Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/BugChange'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredBug'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Close or reopen one bug, for this version and those made from now on
      tags:
      - bugs
      x-role: reviewer
  /v1/models/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_model
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel a registration
      tags:
      - models
      x-role: admin
  /v1/models/{id}/corrections:
    get:
      deprecated: false
      operationId: export_corrections
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: 'Default: CSV. A language model''s table keeps the format that it came in.'
        in: query
        name: format
        required: false
        schema:
          anyOf:
          - enum:
            - csv
            - parquet
            - jsonl
            - xlsx
            type: string
          - type: 'null'
          description: 'Default: CSV. A language model''s table keeps the format that it came in.'
          title: Format
      - description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a formula,
          and false keeps it as it is, for training. Required if there is such text.
        in: query
        name: spreadsheet
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a
            formula, and false keeps it as it is, for training. Required if there is such text.
          title: Spreadsheet
      responses:
        '200':
          content:
            application/jsonl: {}
            application/vnd.apache.parquet: {}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
            text/csv: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Download only the edits that the reviews and repairs make
      tags:
      - reviews
      x-role: admin
  /v1/models/{id}/earlier-holdouts:
    get:
      deprecated: false
      operationId: list_earlier_holdouts
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List the holdouts that a version has had besides the one that stands, newest first
      tags:
      - holdouts
      x-role: reviewer
  /v1/models/{id}/file:
    get:
      deprecated: false
      description: <br/>A network's folder comes as the archive that was sent, and its refit as a zip.
      operationId: get_model_file
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/octet-stream: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Download the model's file, in the format that it was registered in
      tags:
      - models
      x-role: admin
  /v1/models/{id}/history:
    get:
      deprecated: false
      operationId: list_history
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - description: Only what this person did.
        in: query
        name: person
        required: false
        schema:
          anyOf:
          - maxLength: 1000
            type: string
          - type: 'null'
          description: Only what this person did.
          title: Person
      - in: query
        name: action
        required: false
        schema:
          anyOf:
          - enum:
            - decided
            - undid
            - refitted
            - closed
            - reopened
            - marked_done
            - deleted
            type: string
          - type: 'null'
          title: Action
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List who decided, undid or deleted what, on every version of the name, newest first
      tags:
      - team
      x-role: reviewer
  /v1/models/{id}/holdout:
    put:
      deprecated: false
      operationId: set_holdout
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      requestBody:
        content:
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/HoldoutForm'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Give a version fresh labelled data, in place of the holdout that it has
      tags:
      - holdouts
      x-role: admin
  /v1/models/{id}/holdout/restore:
    post:
      deprecated: false
      operationId: restore_holdout
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RestoreRequest'
        required: true
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/HoldoutJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Judge a version on one of its earlier holdouts again
      tags:
      - holdouts
      x-role: admin
  /v1/models/{id}/image:
    get:
      deprecated: false
      operationId: get_image
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: query
        name: training_id
        required: true
        schema:
          title: Training Id
          type: string
      - description: 'Default: the first column of images.'
        in: query
        name: column
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: 'Default: the first column of images.'
          title: Column
      responses:
        '200':
          content:
            image/bmp: {}
            image/gif: {}
            image/jpeg: {}
            image/png: {}
            image/tiff: {}
            image/webp: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Download one training row's image
      tags:
      - reviews
      x-role: reviewer
  /v1/models/{id}/learned-edits:
    get:
      deprecated: false
      operationId: export_learned_edits
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: 'Default: CSV. A language model''s table keeps the format that it came in.'
        in: query
        name: format
        required: false
        schema:
          anyOf:
          - enum:
            - csv
            - parquet
            - jsonl
            - xlsx
            type: string
          - type: 'null'
          description: 'Default: CSV. A language model''s table keeps the format that it came in.'
          title: Format
      - description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a formula,
          and false keeps it as it is, for training. Required if there is such text.
        in: query
        name: spreadsheet
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a
            formula, and false keeps it as it is, for training. Required if there is such text.
          title: Spreadsheet
      responses:
        '200':
          content:
            application/jsonl: {}
            application/vnd.apache.parquet: {}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
            text/csv: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Download the labels that a refit changed by itself, learning from the reviews
      tags:
      - reviews
      x-role: admin
  /v1/models/{id}/mlflow:
    post:
      deprecated: false
      operationId: register_refit_in_mlflow
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Register a refit as a new version of the MLflow model that it descends from
      tags:
      - transfers
      x-role: admin
  /v1/models/{id}/refit:
    post:
      deprecated: false
      operationId: refit_model
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '202':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelJob'
          description: Accepted
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Train the next version on the corrected table
      tags:
      - models
      x-role: admin
  /v1/models/{id}/repairs:
    get:
      deprecated: false
      operationId: list_repairs
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredRepairPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List repairs, newest first, with those that were undone
      tags:
      - repairs
      x-role: reviewer
    post:
      deprecated: false
      operationId: record_repair
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Repair'
        required: true
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredRepair'
          description: Created
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Record a decision on a group of training rows. A cause's repair can be sent as it is
      tags:
      - repairs
      x-role: reviewer
  /v1/models/{id}/repairs/{repair_id}:
    delete:
      deprecated: false
      operationId: undo_repair
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: repair_id
        required: true
        schema:
          title: Repair Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Undo one repair. It stays in the record
      tags:
      - repairs
      x-role: reviewer
    get:
      deprecated: false
      operationId: get_repair
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: repair_id
        required: true
        schema:
          title: Repair Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/StoredRepair'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one repair
      tags:
      - repairs
      x-role: reviewer
  /v1/models/{id}/reviews:
    get:
      deprecated: false
      operationId: list_reviews
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReviewPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List reviews, newest first, with those that were undone
      tags:
      - reviews
      x-role: reviewer
    post:
      deprecated: false
      operationId: record_reviews
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/ReviewsRequest'
        required: true
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ReviewPage'
          description: Created
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: 'Record decisions on training rows: all of them, or none'
      tags:
      - reviews
      x-role: reviewer
  /v1/models/{id}/reviews/{review_id}:
    delete:
      deprecated: false
      operationId: undo_review
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: review_id
        required: true
        schema:
          title: Review Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Undo one review. It stays in the record
      tags:
      - reviews
      x-role: reviewer
    get:
      deprecated: false
      operationId: get_review
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: review_id
        required: true
        schema:
          title: Review Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Review'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one review
      tags:
      - reviews
      x-role: reviewer
  /v1/models/{id}/suite:
    delete:
      deprecated: false
      operationId: delete_suite
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete the saved suite
      tags:
      - evaluations
      x-role: admin
    get:
      deprecated: false
      operationId: get_suite
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Suite'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read the saved suite
      tags:
      - evaluations
      x-role: reviewer
    put:
      deprecated: false
      operationId: save_suite
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Suite'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Suite'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Save checks for the model's name, to run on each new version and each verified fix
      tags:
      - evaluations
      x-role: admin
  /v1/models/{id}/todo:
    get:
      deprecated: false
      operationId: list_todo
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TodoPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List what waits for a person on one version, the most pressing first
      tags:
      - team
      x-role: reviewer
  /v1/models/{id}/todo/{job_id}/done:
    post:
      deprecated: false
      operationId: mark_done
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: path
        name: job_id
        required: true
        schema:
          title: Job Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Take a diagnosis, an evaluation or a fix off that list, for everyone
      tags:
      - team
      x-role: reviewer
  /v1/models/{id}/traffic:
    delete:
      deprecated: false
      operationId: forget_traffic
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: 'A condition in JSON, such as `{"served_at": {"min": "2024-01-31"}, "origin": "JFK"}`.
          `{}` is every row.'
        in: query
        name: where
        required: true
        schema:
          description: 'A condition in JSON, such as `{"served_at": {"min": "2024-01-31"}, "origin": "JFK"}`.
            `{}` is every row.'
          title: Where
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ForgottenTraffic'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Forget the rows of traffic that meet a condition
      tags:
      - traffic
      x-role: admin
    get:
      deprecated: false
      operationId: get_traffic
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - in: query
        name: by
        required: false
        schema:
          default: day
          enum:
          - hour
          - day
          title: By
          type: string
      - description: 'A condition in JSON, such as `{"served_at": {"min": "2024-01-31"}, "origin": "JFK"}`.'
        in: query
        name: where
        required: false
        schema:
          default: '{}'
          description: 'A condition in JSON, such as `{"served_at": {"min": "2024-01-31"}, "origin": "JFK"}`.'
          title: Where
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrafficSummary'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Count the traffic of a model's name by hour or day, with its mean prediction and loss
      tags:
      - traffic
      x-role: reviewer
  /v1/models/{id}/training-data:
    get:
      deprecated: false
      operationId: export_training_data
      parameters:
      - description: '`name:version`, or a name for its newest registration.'
        in: path
        name: id
        required: true
        schema:
          description: '`name:version`, or a name for its newest registration.'
          title: Id
          type: string
      - description: 'Default: CSV. A language model''s table keeps the format that it came in.'
        in: query
        name: format
        required: false
        schema:
          anyOf:
          - enum:
            - csv
            - parquet
            - jsonl
            - xlsx
            type: string
          - type: 'null'
          description: 'Default: CSV. A language model''s table keeps the format that it came in.'
          title: Format
      - description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a formula,
          and false keeps it as it is, for training. Required if there is such text.
        in: query
        name: spreadsheet
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          description: CSV only. True puts an apostrophe before text that a spreadsheet would run as a
            formula, and false keeps it as it is, for training. Required if there is such text.
          title: Spreadsheet
      - description: Apply the reviews and repairs.
        in: query
        name: corrected
        required: false
        schema:
          default: false
          description: Apply the reviews and repairs.
          title: Corrected
          type: boolean
      responses:
        '200':
          content:
            application/jsonl: {}
            application/vnd.apache.parquet: {}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {}
            text/csv: {}
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Download the training table
      tags:
      - reviews
      x-role: admin
  /v1/predictions:
    post:
      deprecated: false
      operationId: report_predictions
      parameters:
      - description: Sending the same request with the same key again changes nothing.
        in: header
        name: Idempotency-Key
        required: false
        schema:
          anyOf:
          - maxLength: 255
            type: string
          - type: 'null'
          description: Sending the same request with the same key again changes nothing.
          title: Idempotency-Key
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TrafficReport'
          description: Created
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Keep the rows that a model was served as traffic, and the wrong ones as bugs too
      tags:
      - traffic
      x-role: reporter
  /v1/tokens:
    get:
      deprecated: false
      operationId: list_tokens
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TokenPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List tokens, newest first
      tags:
      - tokens
      x-role: admin
    post:
      deprecated: false
      operationId: create_token
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TokenRequest'
        required: true
      responses:
        '201':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Created
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Make a named token. Only this answer holds its secret
      tags:
      - tokens
      x-role: admin
  /v1/tokens/{name}:
    delete:
      deprecated: false
      operationId: revoke_token
      parameters:
      - in: path
        name: name
        required: true
        schema:
          title: Name
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Revoke a token
      tags:
      - tokens
      x-role: admin
  /v1/transfers:
    get:
      deprecated: false
      operationId: list_transfers
      parameters:
      - description: The most items on a page.
        in: query
        name: limit
        required: false
        schema:
          default: 100
          description: The most items on a page.
          maximum: 1000
          minimum: 1.0
          title: Limit
          type: integer
      - description: Another page's `next` or `previous`.
        in: query
        name: cursor
        required: false
        schema:
          anyOf:
          - pattern: ^[0-9]{1,9}$
            type: string
          - type: 'null'
          description: Another page's `next` or `previous`.
          title: Cursor
      - in: query
        name: model_id
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          title: Model Id
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJobPage'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: List transfers, newest first
      tags:
      - transfers
      x-role: reviewer
  /v1/transfers/{id}:
    delete:
      deprecated: false
      operationId: delete_transfer
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '204':
          description: No Content
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Delete one transfer
      tags:
      - transfers
      x-role: admin
    get:
      deprecated: false
      operationId: get_transfer
      parameters:
      - description: '`wait=N` holds the answer until the job ends or N seconds pass.'
        in: header
        name: Prefer
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: '`wait=N` holds the answer until the job ends or N seconds pass.'
          title: Prefer
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Read one transfer
      tags:
      - transfers
      x-role: reviewer
  /v1/transfers/{id}/cancel:
    post:
      deprecated: false
      operationId: cancel_transfer
      parameters:
      - in: path
        name: id
        required: true
        schema:
          title: Id
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/TransferJob'
          description: OK
        '400':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Request
        '401':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unauthorized
        '403':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Forbidden
        '404':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Not Found
        '409':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Conflict
        '413':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Request Entity Too Large
        '414':
          content:
            text/html: {}
          description: Request-URI Too Long
        '415':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unsupported Media Type
        '422':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Unprocessable Entity
        '431':
          content:
            text/html: {}
          description: Request Header Fields Too Large
        '502':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Bad Gateway
        '503':
          content:
            application/problem+json:
              schema:
                $ref: '#/components/schemas/Problem'
          description: Service Unavailable
      security:
      - bearer: []
      summary: Cancel one transfer
      tags:
      - transfers
      x-role: reviewer
tags:
- name: models
- name: holdouts
- name: fixes
- name: diagnoses
- name: bugs
- name: traffic
- name: reviews
- name: repairs
- name: team
- name: comparisons
- name: evaluations
- name: transfers
- name: hooks
- name: callbacks
- name: tokens
- name: health
